#include "base/localised_numbers.h"

#include <algorithm>
#include <string>

#include "base/units.h"

namespace daisyflow {
namespace {

std::size_t count_digits(std::string_view text) {
    return static_cast<std::size_t>(
        std::ranges::find_if(text, [](char letter) { return letter < '0' || letter > '9'; }) -
        text.begin());
}

std::string_view separator_at(std::string_view text, char mark) {
    if (text.starts_with(mark == '.' ? ',' : '.')) return text.substr(0, 1);
    for (const std::string_view separator : group_separators) {
        if (text.starts_with(separator)) return separator;
    }
    return {};
}

}  // namespace

std::optional<double> parse_with_decimal_mark(std::string_view text, char mark) {
    constexpr std::string_view minus = "\u2212";
    std::string plain;
    if (text.starts_with(minus) || text.starts_with('-')) {
        plain = "-";
        text.remove_prefix(text[0] == '-' ? 1 : minus.size());
    } else if (text.starts_with('+') && !text.starts_with("+-")) {
        text.remove_prefix(1);
    }
    const std::size_t leading = count_digits(text);
    const bool may_have_groups = leading >= 1 && leading <= 3 && text[0] != '0';
    plain += text.substr(0, leading);
    text.remove_prefix(leading);
    const std::string_view separator = may_have_groups ? separator_at(text, mark) : "";
    while (!separator.empty() && text.starts_with(separator)) {
        text.remove_prefix(separator.size());
        if (count_digits(text) != 3) return std::nullopt;
        plain += text.substr(0, 3);
        text.remove_prefix(3);
    }
    if (mark == ',' && text.find('.') != std::string_view::npos) return std::nullopt;
    plain += text;
    if (const auto at = plain.find(minus); at != std::string::npos)
        plain.replace(at, minus.size(), "-");
    std::ranges::replace(plain, mark, '.');
    return parse_number(plain);
}

}  // namespace daisyflow
