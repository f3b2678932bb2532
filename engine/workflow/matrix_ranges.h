// Expands a range in a matrix into its values.
#pragma once

#include <cstddef>
#include <optional>

#include "base/named_values.h"
#include "yaml/typed_fields.h"

namespace daisyflow {

// `{from: 1, to: 8}` with a `step` or a `factor`, or an unquoted `1..8`.
[[nodiscard]] bool is_range(const Field& field);

// Both ends are included, and the values keep the unit of `from`. Returns nothing if there are more
// than `most`.
[[nodiscard]] std::optional<Strings> read_range(const Field& field, std::size_t most);

}  // namespace daisyflow
