// From how often each instruction ran to operations, loads and memory traffic.
#pragma once

#include "metrics/profiling_pass.h"
#include "programs/count/callgrind_dump_reader.h"

namespace daisyflow {

// Gives every key of the sources `counted` and `modelled` a figure or a reason. Instructions whose
// operations are unknown make a figure null, unless they could change it by at most 0.1%.
[[nodiscard]] Counts total_operations(const CallgrindDumps& dumps);

}  // namespace daisyflow
