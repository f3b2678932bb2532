// Starts the runs that `submit` or `validate` has prepared.
#pragma once

#include "cli/commands.h"
#include "model/run_records.h"
#include "submit/prepare_runs.h"

namespace daisyflow::cli {

// Prints their errors, or shows a dry run, or runs them. Returns the exit status.
int start_prepared_runs(PreparedRuns prepared_runs, const CancelConditions& conditions,
                        const NewRunOptions& options);

}  // namespace daisyflow::cli
