// Waits for a run. It reads the records often, and polls Slurm at growing intervals.
#pragma once

#include <functional>
#include <string>

#include "run/run.h"

namespace daisyflow {

// `error` says why the last step failed, or is empty. Returning false ends the wait.
using RunObserver = std::function<bool(const Run& run, const std::string& error)>;

// Returns when the run has finished, a stop is requested, or the observer returns false.
void follow_run(Run& run, const RunObserver& observe);

// Cancels the run, waits a while, and returns whether it has finished.
bool cancel_and_wait(Run& run);

}  // namespace daisyflow
