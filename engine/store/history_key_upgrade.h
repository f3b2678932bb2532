// Reads a history and converts the legacy digests in older files to measurement digests.
//
// Three things can tell which measurement a legacy digest stands for, and are asked in this order:
// the stored plan of the run that last used it, the first later run that lists it among its former
// definitions, and the plan of the current run.
#pragma once

#include "model/run_plan.h"
#include "store/history_files.h"

namespace daisyflow {

// Like read_history, and it also applies the renames. `plan` is that of the run that the history is
// read for, or null.
[[nodiscard]] History read_series(const HistoryKey& key, const HistoryFilter& filter,
                                  const Plan* plan, Strings& warnings);

}  // namespace daisyflow
