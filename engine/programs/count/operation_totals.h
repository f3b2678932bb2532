// From how often each instruction ran to operations, loads and memory traffic.
#pragma once

#include "metrics/profiling_pass.h"
#include "programs/count/callgrind_dump_reader.h"

namespace daisyflow {

// Every key of the sources `counted` and `modelled` gets a figure or a reason. Instructions that
// cannot be weighed make a figure null, unless they could not change it by a thousandth.
[[nodiscard]] Counts tally(const CallgrindDumps& dumps);

}  // namespace daisyflow
