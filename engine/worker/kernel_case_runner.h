// A case whose work is a native kernel, which runs in a helper program.
#pragma once

#include "worker/case_scripts.h"

namespace daisyflow {

// One part for each device that the case names.
[[nodiscard]] std::vector<Part> measure_kernel(CaseScripts& scripts, Execution& execution);

}  // namespace daisyflow
