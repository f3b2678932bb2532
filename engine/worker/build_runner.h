// Runs one build in its own copy of the sources, and keeps the files that it wrote.
#pragma once

#include <cstddef>

#include "worker/case_execution.h"

namespace daisyflow {

// Throws CaseStopped or Interrupted.
void run_build(std::size_t index, TaskContext& task, Execution& execution);

}  // namespace daisyflow
