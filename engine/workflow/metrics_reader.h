// Reads the keys that choose a benchmark's figures and their bounds: `metrics`, `energy`,
// `extract`, `derive`, `primary`, `expect` and `threshold`.
#pragma once

#include <vector>

#include "workflow/workflow.h"
#include "yaml/typed_fields.h"

namespace daisyflow {

// The partitions that bounds are given for are added to `partition_keys`.
void read_figures(const Field& field, const Matrix& build_matrix, BenchmarkDefinition& definition,
                  std::vector<Located>& partition_keys);

}  // namespace daisyflow
