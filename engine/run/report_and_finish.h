// From a survey to the report, and the end of a run.
#pragma once

#include "model/run_report.h"
#include "state/run_state.h"
#include "store/run_directory.h"

namespace daisyflow {

// Like the survey, it points into the plan and the facts.
[[nodiscard]] Report make_report(const Plan& plan, const RunDirectory& directory,
                                 const RunState& run_state);

// For a judged report: adds it to the history, writes its files, notifies, and marks the run as
// finished. It does no harm if several do so at once.
void finish_run(Report report, const RunDirectory& directory, RunSummary summary);

}  // namespace daisyflow
