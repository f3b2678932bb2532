// Reads the keys that say how a benchmark is measured: its sources, passes, region and profiles.
#pragma once

#include "workflow/workflow.h"
#include "yaml/typed_fields.h"

namespace daisyflow {

// Call it after the benchmark's command or kernel and its figures have been read.
void read_measurement_options(const Field& field, BenchmarkDefinition& definition);

}  // namespace daisyflow
