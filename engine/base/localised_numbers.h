// Numbers with a decimal point or comma, and with separators between their thousands.
#pragma once

#include <array>
#include <optional>
#include <string_view>

namespace daisyflow {

// What separates thousands, besides the point and the comma: the space, the apostrophes, the
// underscore, and the no-break, narrow no-break and thin spaces.
inline constexpr std::array<std::string_view, 7> group_separators{" ",      "'",      "\u2019", "_",
                                                                  "\u00A0", "\u202F", "\u2009"};

// The finite number that `text` is if `mark`, '.' or ',', is its decimal mark. The other mark or
// one of group_separators may stand between groups of three digits. The minus may be Unicode's.
[[nodiscard]] std::optional<double> parse_with_decimal_mark(std::string_view text, char mark);

}  // namespace daisyflow
