// One line of status for every stored run.
#pragma once

#include <vector>

#include "model/run_report.h"

namespace daisyflow {

// The oldest first. One that cannot be read is left out, and named in `warnings`.
[[nodiscard]] std::vector<RunSummary> summarise_runs(Strings& warnings);

}  // namespace daisyflow
