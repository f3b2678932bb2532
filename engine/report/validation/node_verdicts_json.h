// A validation's part of the JSON report.
#pragma once

#include "model/validation_result.h"
#include "report/json_values.h"

namespace daisyflow {

// Adds `nodes`, `hostlists`, `common_causes`, `not_tested` and `advice`.
void add_nodes(Json& report, const ValidationResult& validation);

}  // namespace daisyflow
