// What `roofline: true` adds: the metrics that place a case on a roofline, and the kernels that
// measure the ceilings.
#pragma once

#include <vector>

#include "workflow/workflow.h"

namespace daisyflow {

inline const Strings roofline_keys{"flops_dp", "flops_sp", "memory_bandwidth",
                                   "operational_intensity_dp", "operational_intensity_sp"};

// The benchmark `ceiling`, with a variant for each roof. Its cases are added for each partition or
// pinned node, device and number of threads that a case with `roofline` has.
[[nodiscard]] std::vector<BenchmarkDefinition> ceiling_definitions(Position position);

}  // namespace daisyflow
