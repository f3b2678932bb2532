// `matrix`, from YAML.
#pragma once

#include <cstddef>
#include <string>

#include "workflow/parameter_matrix.h"
#include "yaml/typed_fields.h"

namespace daisyflow {

// `budget` is how many more values the workflow's axes may hold. Once it is spent the workflow is
// sure to have too many cases, and nothing more is generated.
[[nodiscard]] Matrix read_matrix(const Field& field, std::size_t& budget);

// Reports a value that `matrix` does not have for the entry's key.
void require_in_matrix(const Field& entry, const Matrix& matrix);

[[nodiscard]] std::string too_many_combinations_message();

}  // namespace daisyflow
