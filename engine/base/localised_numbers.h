// Parses numbers with a decimal point or comma, and with thousands separators.
#pragma once

#include <array>
#include <optional>
#include <string_view>

namespace daisyflow {

// The thousands separators other than the point and the comma: the space, both apostrophes, the
// underscore, and the no-break, narrow no-break and thin spaces.
inline constexpr std::array<std::string_view, 7> group_separators{" ",      "'",      "\u2019", "_",
                                                                  "\u00A0", "\u202F", "\u2009"};

// Parses a finite number whose decimal mark is `mark`, '.' or ','. The other mark or one of
// group_separators may stand between groups of three digits. The Unicode minus is accepted.
[[nodiscard]] std::optional<double> parse_with_decimal_mark(std::string_view text, char mark);

}  // namespace daisyflow
