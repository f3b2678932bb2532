// One benchmark, or one variant, from YAML that already holds all that it inherits.
#pragma once

#include <cstddef>

#include "base/yaml_reader.h"
#include "workflow/workflow.h"

namespace daisyflow {

// `room` is as for read_matrix(). The names are left for the caller to set.
[[nodiscard]] Definition read_definition(const Field& field, Workflow& workflow, std::size_t& room);

}  // namespace daisyflow
