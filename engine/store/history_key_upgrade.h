// A history of benchmarks in which every run's figures have the key of their series.
//
// Older files have legacy_definition_digest in place of measurement_digest. The first of these that
// knows the answer tells which measurement such a digest stands for: the stored plan of the run
// that last used it, the first later run that names it among its former definitions, and the plan
// at hand.
#pragma once

#include "model/run_plan.h"
#include "store/history_files.h"

namespace daisyflow {

// Like read_history. `plan` is that of the run that the history is read for, or null.
[[nodiscard]] History read_series(const HistoryKey& lineage, const HistoryFilter& filter,
                                  const Plan* plan, Strings& warnings);

}  // namespace daisyflow
