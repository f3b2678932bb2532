// Reads the formulas of `derive`, and checks their names.
#pragma once

#include <string>
#include <vector>

#include "workflow/workflow.h"
#include "yaml/typed_fields.h"

namespace daisyflow {

// Returns the formula of an entry of `derive`, or an empty string after an error.
[[nodiscard]] std::string read_formula(const Field& entry);

// `entries` are those of the derived figures, with which the benchmark's `extract` ends. This
// checks their names, and moves each figure behind those that it uses. It returns the catalogue's
// metrics that must be measured for them.
[[nodiscard]] std::vector<Located> resolve_formulas(const std::vector<Field>& entries,
                                                    const Matrix& build_matrix,
                                                    BenchmarkDefinition& definition);

}  // namespace daisyflow
