// Which of the driver's calls matter to us, and what a launch's arguments say.
#pragma once

#include <cupti_callbacks.h>

#include <cstdint>
#include <string_view>

namespace daisyflow::injected {

enum class DriverCall {
    other,
    launch,
    graph_launch,
    instantiation,
    graph_end,
    capture_start,
    capture_end,
    context_end,
    memory
};

// By name rather than by number, which takes in each _v2 and _ptsz, and those of later drivers.
[[nodiscard]] DriverCall classify_call(std::string_view name);

// The same in every run of the program: a hash of the kernel's symbol and number of threads.
[[nodiscard]] std::uint64_t key_of_launch(const CUpti_CallbackData& call);

}  // namespace daisyflow::injected
