// Finds a run's place in the history: its project, branch and commit, whether everything that it
// runs is committed, and which of the history's commits are newer.
#pragma once

#include "submit/prepare_runs.h"

namespace daisyflow {

// `notes` are shown at submission. Warnings for the report's readers go into the plan.
void place_in_history(Plan& plan, const SubmitRequest& request, Strings& notes);

}  // namespace daisyflow
