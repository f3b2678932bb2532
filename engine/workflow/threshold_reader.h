// Reads `threshold`, which is one share or a map of them by figure.
#pragma once

#include <functional>
#include <string>

#include "workflow/workflow.h"
#include "yaml/typed_fields.h"

namespace daisyflow {

// Reads the `threshold` in an entry of `extract` or `derive`.
void read_figure_threshold(const Field& entry, const std::string& figure, Benchmark& benchmark);

// Reads a benchmark's `threshold` and the one that it inherits from `parameters`. Call it after the
// figures' own thresholds. `require_figure` returns the key for a name, or reports an error.
void read_thresholds(const Field& field, Benchmark& benchmark,
                     const std::function<std::string(const Located&)>& require_figure);

// Reports the names in the `threshold` of `parameters` that are a figure of no benchmark.
void check_threshold_names(const Field& threshold, const Workflow& workflow);

}  // namespace daisyflow
