// Waiting for a run: looking at its records often, and asking Slurm ever more seldom.
#pragma once

#include <functional>
#include <string>

#include "run/run.h"

namespace daisyflow {

// `trouble` is why the last step could not be taken, or empty. Returning false ends the waiting.
using RunObserver = std::function<bool(const Run& run, const std::string& trouble)>;

// Until the run is finished, a stop is requested, or the observer has seen enough.
void follow_run(Run& run, const RunObserver& observe);

// Starts a process on this machine that follows the run until a keeper job does. If the run has an
// owner, it first waits for that to go.
void start_fallback_keeper(const RunDirectory& directory);

// Has the run's work stopped and its cases marked. Waits a while for that, and says if it is done.
bool cancel_and_wait(Run& run);

}  // namespace daisyflow
