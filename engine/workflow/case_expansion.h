// From a workflow to its cases, builds and resource shapes.
#pragma once

#include "model/run_plan.h"
#include "workflow/case_selection.h"
#include "workflow/workflow.h"
#include "yaml/diagnostics.h"

namespace daisyflow {

// The plan's targets have only their names, and nothing in it names a run yet. Values that depend
// on parameters are checked here.
[[nodiscard]] Plan expand(const Workflow& workflow, const CaseSelection& selection,
                          Diagnostics& diagnostics);

}  // namespace daisyflow
