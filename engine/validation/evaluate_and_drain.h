// Finishes a validation: plans retests, gives the verdicts, and drains failed nodes.
#pragma once

#include <optional>

#include "dispatch/dispatcher.h"
#include "model/run_report.h"
#include "state/run_state.h"
#include "store/run_directory.h"

namespace daisyflow {

// Adds the verdicts to the report and counts them in its tally. If this returns cases to measure
// first, the verdicts are provisional.
[[nodiscard]] std::optional<Round> evaluate_validation(Report& report, const RunState& run_state);

// Drains the failed nodes once, if that was asked for and as far as the limit allows. Adds each
// node's state, the advice, and a warning of nodes that did not pass and that users can reach.
// Throws Unreachable.
void act_on_verdicts(Report& report, const RunDirectory& directory, const RunRecords& records,
                     Dispatcher& dispatcher);

}  // namespace daisyflow
