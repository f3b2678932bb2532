// One build, from its copy of the sources to its result.
#pragma once

#include <cstddef>

#include "worker/case_execution.h"

namespace daisyflow {

// Throws a Verdict, or Interrupted.
void run_build(std::size_t index, Execution& execution);

}  // namespace daisyflow
