// The arithmetic in LIKWID's group files: numbers, names, + - * / and parentheses.
#pragma once

#include <functional>
#include <optional>
#include <string_view>

namespace daisyflow {

// Nothing if it is malformed, or `value_of` knows no value for one of its names.
[[nodiscard]] std::optional<double> evaluate_formula(
    std::string_view formula,
    const std::function<std::optional<double>(std::string_view)>& value_of);

}  // namespace daisyflow
