// Reads `sources`, which partitions.yaml and a workflow write alike.
#pragma once

#include "model/benchmark.h"
#include "yaml/typed_fields.h"

namespace daisyflow {

[[nodiscard]] SourceChoice read_source_choice(const Field& field);

}  // namespace daisyflow
