// Resolves the names under each benchmark's `needs`.
#pragma once

#include "workflow/workflow.h"

namespace daisyflow {

// Fills in Benchmark::needs, and reports unknown names and cycles. A benchmark's name stands for
// all of its variants.
void resolve_needs(Workflow& workflow, Diagnostics& diagnostics);

}  // namespace daisyflow
