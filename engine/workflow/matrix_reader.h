// Reads the `matrix` key.
#pragma once

#include <cstddef>

#include "workflow/parameter_matrix.h"
#include "yaml/typed_fields.h"

namespace daisyflow {

// `budget` is how many more values the workflow's axes may have. Once it is used up, the workflow
// is certain to have too many cases, so no more values are generated.
[[nodiscard]] Matrix read_matrix(const Field& field, std::size_t& budget);

// Reports a value that `matrix` does not have for the entry's key.
void require_in_matrix(const Field& entry, const Matrix& matrix);

inline constexpr const char* too_many_combinations_message =
    "the workflow passes the limit of 1,000,000 combinations, counted before 'exclude'; "
    "shrink a matrix, or split the workflow";

}  // namespace daisyflow
