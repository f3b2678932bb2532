// Reads the keys that say how a benchmark is measured: its sources, passes, region and profiles.
#pragma once

#include "workflow/workflow.h"
#include "yaml/typed_fields.h"

namespace daisyflow {

// After the benchmark's work and figures have been read.
void read_measurement_options(const Field& field, BenchmarkDefinition& definition);

}  // namespace daisyflow
