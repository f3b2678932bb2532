// `matrix`, from YAML.
#pragma once

#include <cstddef>
#include <string>

#include "base/yaml_reader.h"
#include "workflow/matrix.h"

namespace daisyflow {

// `room` is how many more values the workflow's axes may hold. Once it is spent the workflow is
// sure to have too many cases, and nothing more is generated.
[[nodiscard]] Matrix read_matrix(const Field& field, std::size_t& room);

// Reports a value that `matrix` does not have for the entry's key.
void require_in_matrix(const Field& entry, const Matrix& matrix);

[[nodiscard]] std::string too_many_combinations_message();

}  // namespace daisyflow
