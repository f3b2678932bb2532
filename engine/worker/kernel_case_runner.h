// Measures a case that runs one of daisyflow's kernels, in a helper program.
#pragma once

#include "worker/case_scripts.h"

namespace daisyflow {

[[nodiscard]] Measurement measure_kernel(CaseScripts& scripts, TaskContext& task,
                                         Execution& execution);

}  // namespace daisyflow
