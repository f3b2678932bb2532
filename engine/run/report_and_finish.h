// Builds the report from a run's state, and finishes the run.
#pragma once

#include "model/run_report.h"
#include "state/run_state.h"
#include "store/run_directory.h"

namespace daisyflow {

// Like the state, the report points into the plan and the records.
[[nodiscard]] Report make_report(const Plan& plan, const RunDirectory& directory,
                                 const RunState& run_state);

// Adds an evaluated report to the history, writes its files, notifies, and marks the run as
// finished. Several processes may safely do this at once.
void finish_run(Report report, const RunDirectory& directory, RunSummary summary);

}  // namespace daisyflow
