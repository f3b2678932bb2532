// The clock that the cores run at under a kernel's own load, found without counters.
//
// Straight after a repetition the load goes on in slices, and between them each core times a chain
// of dependent instructions whose latency is known. That is over before the clock can change.
#pragma once

#include <cstddef>
#include <functional>

#include "kernels/cpu/pinned_thread_team.h"

namespace daisyflow::cpu {

inline constexpr std::size_t clock_slices = 15;

// `frequency` (the mean of the cores), `active_cores` and `cycles` for a repetition of `seconds`.
// `load` takes some tenths of a millisecond.
[[nodiscard]] Figures time_core_clock(
    const ThreadTeam& team, double seconds,
    const std::function<void(std::size_t thread, std::size_t slice)>& load);

}  // namespace daisyflow::cpu
