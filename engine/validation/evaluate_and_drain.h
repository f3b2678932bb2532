// The end of a validation: second looks, verdicts, and what is done about them.
#pragma once

#include <optional>

#include "dispatch/dispatcher.h"
#include "model/run_report.h"
#include "state/run_state.h"
#include "store/run_directory.h"

namespace daisyflow {

// Gives the report its verdicts, and its tally their counts. They stand only if nothing is returned
// that is to be measured first.
[[nodiscard]] std::optional<Round> evaluate_validation(Report& report, const RunState& run_state);

// Drains the failed nodes, once, if that was asked for and as far as its limit allows. Adds each
// node's state, the advice, and a warning of unfit nodes that users can reach. Throws Unreachable.
void act_on_verdicts(Report& report, const RunDirectory& directory, const RunRecords& records,
                     Dispatcher& dispatcher);

}  // namespace daisyflow
