// Refuses a flag of the selection that matches nothing. It need only match in one of the workflows.
#pragma once

#include <vector>

#include "submit/plan_and_create_run.h"

namespace daisyflow {

// Checks --set and --tag against workflows without errors. Throws InputError.
void require_known_names(const std::vector<PreparedRun>& runs, const CaseSelection& selection);

// Checks --only and --exclude against the plans, and that the flags together leave a case. Throws
// InputError.
void require_selected_cases(const std::vector<PreparedRun>& runs, const CaseSelection& selection);

// Gives "--tag size=small --exclude 'slow*'", or an empty text if no flag selects cases.
[[nodiscard]] std::string describe_selection(const CaseSelection& selection);

}  // namespace daisyflow
