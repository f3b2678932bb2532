// A history of benchmarks in which every run's figures have the key of their series.
//
// Older files have definition_of in place of measurement_of. The first of these that knows the
// answer tells which measurement such a digest stands for: the stored plan of the run that last
// used it, the first later run that names it among its former definitions, and the plan at hand.
#pragma once

#include "model/plan.h"
#include "store/history.h"

namespace daisyflow {

// Like read_history. `plan` is that of the run that the history is read for, or null.
[[nodiscard]] History read_series(const Lineage& lineage, const HistoryFilter& filter,
                                  const Plan* plan, Strings& warnings);

}  // namespace daisyflow
