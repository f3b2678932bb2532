// Tells a node that has lost a GPU from one that never had it. Only the second may skip a case.
#pragma once

#include <cstddef>
#include <string>

#include "worker/case_execution.h"

namespace daisyflow {

// Returns why the case must fail, or an empty string if no GPU is lost. `device` is the kernel's
// option, and `found` the number of GPUs that the case has run on.
[[nodiscard]] std::string describe_lost_gpus(const std::string& device, std::size_t found,
                                             const Environment& environment,
                                             const TaskContext& task, Execution& execution);

}  // namespace daisyflow
