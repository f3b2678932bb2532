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

// Starts a process on this machine that follows the run until a keeper job takes over. If the run
// has an owner, the process first waits for the owner to exit.
void start_fallback_keeper(const RunDirectory& directory);

// Cancels the run, waits a while, and returns whether it has finished.
bool cancel_and_wait(Run& run);

}  // namespace daisyflow
