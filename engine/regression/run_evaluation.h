// A complete run against its history.
#pragma once

#include <optional>

#include "model/run_report.h"
#include "state/run_state.h"

namespace daisyflow {

// Gives the report its assessments, and its tally what follows from them. They stand only if no
// cases are returned that look regressed, and are to be measured again first.
[[nodiscard]] std::optional<Round> evaluate_against_history(Report& report,
                                                            const RunState& run_state);

}  // namespace daisyflow
