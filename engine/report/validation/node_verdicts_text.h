// A validation's verdicts, for a terminal.
#pragma once

#include <string>

#include "model/run_report.h"

namespace daisyflow {

// The nodes with their evidence, the checks' figures, what was not tested and the advice. It ends
// with the hostlists.
[[nodiscard]] std::string text_validation(const Report& report);

// The commands under their purposes.
[[nodiscard]] std::string text_advice(const ValidationResult& nodes);

// Its reasons, whether it was drained, and its warnings.
[[nodiscard]] Strings evidence_on(const NodeVerdict& node);

}  // namespace daisyflow
