// Waits for runs on behalf of `submit`, `resume` and `wait`: shows progress, handles Ctrl-C and
// prints the report.
#pragma once

#include <deque>

#include "cli/commands.h"
#include "run/run.h"

namespace daisyflow::cli {

// Throws an InputError that names the flag.
[[nodiscard]] double duration_of_flag(const std::string& flag, const std::string& value);

// Reads --deadline and --cancel-on-exit. Throws InputError.
[[nodiscard]] CancelConditions cancel_conditions_of(const StartOptions& options);

// Both return the worst exit status of the runs. The first advances each run once, and then waits
// unless --detach was given.
[[nodiscard]] int start_and_wait(std::deque<Run>& runs, const CancelConditions& conditions,
                                 const StartOptions& options);
[[nodiscard]] int wait_for_runs(std::deque<Run>& runs, const StartOptions& options,
                                bool started_them = false);

}  // namespace daisyflow::cli
