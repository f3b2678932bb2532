// The sources `counted` and `modelled`: one pass under Valgrind's callgrind, which tells how often
// each instruction ran and simulates the caches.
#pragma once

#include "metrics/source.h"

namespace daisyflow {

// The size of a cache line on every x86 and Arm server core.
inline constexpr std::uint64_t modelled_line_bytes = 64;

[[nodiscard]] Source callgrind_source();

}  // namespace daisyflow
