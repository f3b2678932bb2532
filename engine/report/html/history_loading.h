// Reads the history that the HTML page draws, so that rendering the page reads no files.
#pragma once

#include "model/run_report.h"
#include "regression/metric_changes.h"

namespace daisyflow {

// Returns the passed cases. If there are too many, it prefers those that changed, and then those
// that have a history. The report must have been evaluated.
[[nodiscard]] CaseIndices cases_with_history_charts(const Report& report);

// Sets `report.history` to the runs before this one. If they cannot be read, it adds a warning.
void load_history(Report& report);

}  // namespace daisyflow
