// What `submit` and `wait` share: progress, Ctrl-C, and the report at the end.
#pragma once

#include <deque>
#include <string>

#include "run/run.h"

namespace daisyflow::cli {

// Gives the worst exit status of the runs.
[[nodiscard]] int wait_for_runs(std::deque<Run>& runs, bool json);

void print_report(const Run& run, bool json);

// How to wait for the run or cancel it, and a warning if it will not go on by itself.
void tell_how_to_return(const Run& run);

}  // namespace daisyflow::cli
