// Tells where a run does not continue its history.
#pragma once

#include "model/run_report.h"

namespace daisyflow {

// For a report with its assessments: lists the missing figures, gives those that start a new series
// their reason, warns of both, and fails a run that is a check and lacks figures.
void check_missing_figures(Report& report);

}  // namespace daisyflow
