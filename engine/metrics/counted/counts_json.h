// What daisyflow-count prints for the worker.
#pragma once

#include "base/json.h"
#include "metrics/profiling_pass.h"

namespace daisyflow {

DAISYFLOW_JSON(Counts, figures, reasons, notes)

}  // namespace daisyflow
