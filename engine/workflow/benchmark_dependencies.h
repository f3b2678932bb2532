// Resolves the names under each benchmark's `needs`.
#pragma once

#include "workflow/case_selection.h"
#include "workflow/workflow.h"

namespace daisyflow {

// Fills in Benchmark::needs, and reports unknown names and cycles. A benchmark's name stands for
// all of its variants.
void resolve_needs(Workflow& workflow, Diagnostics& diagnostics);

// Reports each of the benchmark's needs that does not run on `partition`, where the benchmark does.
// Of a benchmark with variants, one is enough.
void require_needs_on(const std::string& partition, const BenchmarkDefinition& definition,
                      const Workflow& workflow, const CaseSelection& selection,
                      Diagnostics& diagnostics);

}  // namespace daisyflow
