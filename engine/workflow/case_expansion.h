// Expands a workflow into its cases, builds and resource groups.
#pragma once

#include "model/run_plan.h"
#include "workflow/case_selection.h"
#include "workflow/workflow.h"
#include "yaml/diagnostics.h"

namespace daisyflow {

// The plan's partitions get only their names, and it has no run id yet. Values that depend on
// parameters are checked here.
[[nodiscard]] Plan expand(const Workflow& workflow, const CaseSelection& selection,
                          Diagnostics& diagnostics);

}  // namespace daisyflow
