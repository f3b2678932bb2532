// Where a run stands in the history: its project, branch and commit, whether all that it runs is
// committed, and which of the history's commits came after it.
#pragma once

#include "submit/prepare_runs.h"

namespace daisyflow {

// `notes` are for the user who submits; what a reader of the report must know goes into the plan.
void place_in_history(Plan& plan, const SubmitRequest& request, Strings& notes);

}  // namespace daisyflow
