// Runs one case: its setup, its command or kernel, and its teardown.
#pragma once

#include <cstddef>

#include "worker/case_execution.h"

namespace daisyflow {

// Throws CaseStopped or Interrupted.
void run_case(std::size_t index, TaskContext& task, Execution& execution);

}  // namespace daisyflow
