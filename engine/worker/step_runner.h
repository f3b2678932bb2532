// Runs the `prepare` and `finish` steps, and keeps builds and cases from changing what was
// prepared.
#pragma once

#include <cstddef>
#include <functional>

#include "worker/case_execution.h"

namespace daisyflow {

// Sets $DAISYFLOW_SHARED for the task, if the run has steps. If nothing was prepared, it names a
// folder that is empty at first.
void provide_shared_folder(TaskContext& task);

// Runs a step in its own copy of the sources. Throws CaseStopped or Interrupted.
void run_step(std::size_t index, TaskContext& task, Execution& execution);

// Runs a build or case. Throws CaseStopped if a prepared file differs before or after it, and warns
// if another file in $DAISYFLOW_SHARED was written meanwhile.
void run_with_shared_folder(const TaskContext& task, Execution& execution,
                            const std::function<void()>& work);

}  // namespace daisyflow
