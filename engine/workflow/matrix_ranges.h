// The values of a range in a matrix.
#pragma once

#include <cstddef>
#include <optional>

#include "base/named_values.h"
#include "yaml/typed_fields.h"

namespace daisyflow {

// `{from: 1, to: 8}` with a `step` or a `factor`, or an unquoted `1..8`.
[[nodiscard]] bool is_range(const Field& field);

// Both ends count, and the values keep the unit of `from`. Nothing if there are more than `most`.
[[nodiscard]] std::optional<Strings> read_range(const Field& field, std::size_t most);

}  // namespace daisyflow
