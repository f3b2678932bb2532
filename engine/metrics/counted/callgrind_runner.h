// The sources `counted` and `modelled`: one pass under Valgrind's callgrind, which tells how often
// each instruction ran and simulates the caches.
#pragma once

#include "metrics/profiling_pass.h"

namespace daisyflow {

// On every x86 and Arm server core.
inline constexpr std::uint64_t modelled_line_bytes = 64;

// The cause and the remedy; empty if it works here.
[[nodiscard]] std::string why_no_callgrind(const Environment& environment);

[[nodiscard]] Counts count_with_callgrind(const Strings& keys, const PassTarget& target);

}  // namespace daisyflow
