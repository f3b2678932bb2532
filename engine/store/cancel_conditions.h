// Enforces `--deadline` and `--cancel-on-exit`. Any process that finds a condition met cancels the
// run: a client, a keeper, or a worker about to start a case.
#pragma once

#include "store/run_directory.h"

namespace daisyflow {

// Seconds that a client's lease lasts. It tells other machines that the client is still there.
inline constexpr double lease_time = 180;

// Requests the cancellation if a condition is met, and returns the conditions.
CancelConditions enforce_cancel_conditions(const RunDirectory& directory, double now);

// Does nothing unless this process is the run's owner, and some of its lease has passed.
void renew_lease(const RunDirectory& directory, CancelConditions conditions, double now);

}  // namespace daisyflow
