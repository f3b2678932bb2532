// A validation's verdicts, for a terminal.
#pragma once

#include <string>

#include "model/run_report.h"

namespace daisyflow {

// Shows the nodes with their evidence, the figures of the checks, what was not tested and the
// advice. It ends with the hostlists.
[[nodiscard]] std::string text_validation(const Report& report);

// Lists the advised commands under their purposes.
[[nodiscard]] std::string text_advice(const ValidationResult& nodes);

// Returns the reasons for the node's verdict, whether it was drained, and its warnings.
[[nodiscard]] Strings evidence_on(const NodeVerdict& node);

}  // namespace daisyflow
