// When a run is to stop by itself: `--deadline` and `--cancel-on-exit`. Whoever finds a term broken
// cancels the run, be it a client, a keeper or a worker about to start a case.
#pragma once

#include "store/run_directory.h"

namespace daisyflow {

// Seconds that a client's lease lasts. It tells other machines that the client is still there.
inline constexpr double lease_time = 180;

// Requests the cancel if a term is broken. Gives the terms.
CancelConditions enforce_cancel_conditions(const RunDirectory& directory, double now);

// Does nothing unless this process is the run's owner, and some of its lease has passed.
void renew_lease(const RunDirectory& directory, CancelConditions conditions, double now);

}  // namespace daisyflow
