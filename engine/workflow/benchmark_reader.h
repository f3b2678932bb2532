// Reads one benchmark or variant from YAML that already includes what it inherits.
#pragma once

#include <cstddef>

#include "workflow/workflow.h"
#include "yaml/typed_fields.h"

namespace daisyflow {

// `budget` is as for read_matrix(). The names are left for the caller to set.
[[nodiscard]] BenchmarkDefinition read_definition(const Field& field, Workflow& workflow,
                                                  std::size_t& budget);

}  // namespace daisyflow
