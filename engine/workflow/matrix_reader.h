// Reads the `matrix` key.
#pragma once

#include <cstddef>

#include "workflow/parameter_matrix.h"
#include "yaml/typed_fields.h"

namespace daisyflow {

// `budget` is how many more values the workflow's axes may have. Once it is used up, the workflow
// is certain to have too many cases, so no more values are generated.
[[nodiscard]] Matrix read_matrix(const Field& field, std::size_t& budget);

// Returns the values of one axis, with its ranges written out.
[[nodiscard]] Strings read_axis(const Field& field, std::size_t& budget);

// Reports a value that `matrix` does not have for the entry's key.
void require_in_matrix(const Field& entry, const Matrix& matrix);

inline constexpr const char* too_many_combinations_message =
    "the workflow passes the limit of 1,000,000 combinations, counted before 'exclude'; "
    "shrink a matrix, or split the workflow";

inline constexpr double max_comparisons = 1e7;
inline constexpr const char* too_many_comparisons_message =
    "the entries of 'include' and 'exclude', times the combinations, pass the limit of "
    "10,000,000; split the benchmark";

inline constexpr double max_parameter_bytes = 0x1p29;
inline constexpr const char* too_many_parameter_bytes_message =
    "the cases' names and parameters pass the limit of 512 MiB; shorten them, or split the "
    "workflow";

}  // namespace daisyflow
