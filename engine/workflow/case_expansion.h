// Expands a workflow into its cases, builds and resource groups.
#pragma once

#include <set>
#include <string>

#include "model/run_plan.h"
#include "workflow/case_selection.h"
#include "workflow/workflow.h"
#include "yaml/diagnostics.h"

namespace daisyflow {

// The plan's partitions get only their names, and it has no run id yet. Values that depend on
// parameters are checked here. Throws InputError for errors in a workflow that --set has changed.
// With a `cluster`, cases are skipped where the nodes lack their constraint. `matched_patterns`
// gets the patterns of --only and --exclude that name a case.
[[nodiscard]] Plan expand(const Workflow& workflow, const CaseSelection& selection,
                          Diagnostics& diagnostics, const Cluster* cluster = nullptr,
                          std::set<std::string>* matched_patterns = nullptr);

}  // namespace daisyflow
