// What `submit`, `resume` and `wait` share: progress, Ctrl-C, and the report at the end.
#pragma once

#include <deque>

#include "cli/commands.h"
#include "run/run.h"

namespace daisyflow::cli {

// From --deadline and --cancel-on-exit. Throws InputError.
[[nodiscard]] CancelConditions cancel_conditions_of(const StartOptions& options);

// These give the worst exit status of the runs. The first takes a step in each, and then waits for
// them unless told to detach.
[[nodiscard]] int start_and_wait(std::deque<Run>& runs, const CancelConditions& conditions,
                                 const StartOptions& options);
[[nodiscard]] int wait_for_runs(std::deque<Run>& runs, const StartOptions& options,
                                bool started_them = false);

}  // namespace daisyflow::cli
