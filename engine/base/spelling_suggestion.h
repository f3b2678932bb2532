// Suggests the intended spelling of an unknown name.
#pragma once

#include <string>
#include <string_view>

#include "base/named_values.h"

namespace daisyflow {

// Returns "did you mean 'x'?" if one of `known` is close, and otherwise "use one of: a, b, c".
[[nodiscard]] std::string suggestion(std::string_view name, const Strings& known);

}  // namespace daisyflow
