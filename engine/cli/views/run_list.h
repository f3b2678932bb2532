// The table that `list` prints.
#pragma once

#include <string>
#include <vector>

#include "model/run_report.h"

namespace daisyflow {

[[nodiscard]] std::string text_runs(const std::vector<RunSummary>& summaries);

}  // namespace daisyflow
