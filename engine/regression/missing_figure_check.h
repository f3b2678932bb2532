// Adds the missing figures and the new series of a run to its report.
#pragma once

#include "model/run_report.h"

namespace daisyflow {

// Call it after the figures have been judged. It lists the missing figures, gives each figure that
// starts a new series its reason, warns of both, and fails a run that is a check and lacks figures.
void check_missing_figures(Report& report);

}  // namespace daisyflow
