#include "workflow/matrix_ranges.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "base/units.h"
#include "workflow/allowed_keys.h"

namespace daisyflow {
namespace {

struct Range {
    double from = 0;
    double to = 0;
    double step = 1;
    double factor = 0;  // in place of the step
    std::string unit;   // as it was spelled
    int digits = 0;     // 01..12 keeps its leading zeros
};

std::size_t number_length(std::string_view text) {
    const auto end = std::min(text.find_first_not_of("0123456789.+-eE"), text.size());
    return text.substr(0, end).find_last_of("0123456789") + 1;
}

// Converts `text` to a multiple of `unit`.
double amount_of(std::string_view text, const std::string& unit) {
    const Quantity quantity = parse_quantity(text);
    const Unit wanted = parse_unit(unit);
    if (quantity.unit != wanted.base) {
        throw InputError(
            fmt::format("'{}' is not in the unit of the range's start; write both "
                        "with a unit, or neither",
                        text));
    }
    return quantity.value / wanted.scale;
}

Range range_between(std::string_view from, std::string_view to) {
    Range range{.unit = std::string(from.substr(number_length(from)))};
    constexpr std::size_t longest_unit = 12;
    if (range.unit.size() > longest_unit)
        throw InputError("a range's start is a number with at most a unit, such as 64KiB");
    range.from = amount_of(from, range.unit);
    range.to = amount_of(to, range.unit);
    if (from.size() > 1 && from[0] == '0' && from[1] >= '0' && from[1] <= '9') {
        range.digits = static_cast<int>(number_length(from));
    }
    return range;
}

Range parse_range(const Field& field) {
    if (!field.is_map()) {
        const std::string text = field.text();
        const auto dots = text.find("..");
        if (text.find_first_not_of("0123456789+-. ") != std::string::npos ||
            std::ranges::count(text, '.') != 2) {
            throw InputError(
                "a..b is a range of whole numbers; list the values, write {from: a, to: b, step: "
                "c}, or quote this if it is text");
        }
        return range_between(trim(text.substr(0, dots)), trim(text.substr(dots + 2)));
    }
    if (!field["from"] && !field["to"]) {
        throw InputError(
            "a parameter's value is text, or a range with 'from' and 'to'; give parameters that "
            "belong together as entries of 'include'");
    }
    field.allow_keys(keys::range);
    if (!field["from"] || !field["to"] || (field["step"] && field["factor"])) {
        throw InputError("a range needs 'from' and 'to', and may have a 'step' or a 'factor'");
    }
    Range range = range_between(field["from"].text(), field["to"].text());
    if (field["step"]) range.step = amount_of(field["step"].text(), range.unit);
    if (field["factor"]) {
        range.factor = parse_number(field["factor"].text()).value_or(0);
        if (range.factor <= 0) throw InputError("'factor' must be a number above zero, such as 2");
    }
    return range;
}

double count_of(const Range& range) {
    // The tolerance keeps the last value of 0.1 to 0.3 by 0.1.
    const double steps = range.factor != 0
                             ? std::log(range.to / range.from) / std::log(range.factor)
                             : (range.to - range.from) / range.step;
    if (!std::isfinite(steps) || steps < 0) {
        throw InputError(
            "this range never reaches its end; check its start, end and step or factor");
    }
    return std::floor(steps + 1e-9) + 1;
}

std::string value_at(const Range& range, double index) {
    double value = range.factor != 0 ? range.from * std::pow(range.factor, index)
                                     : range.from + index * range.step;
    if (range.factor == 0 && std::abs(value) < std::abs(range.step) * 1e-9) value = 0;
    if (value == std::floor(value) && std::abs(value) < 0x1p63) {
        return fmt::format("{:0{}}{}", static_cast<long long>(value), std::max(range.digits, 1),
                           range.unit);
    }
    return fmt::format("{:.14g}{}", value, range.unit);
}

}  // namespace

bool is_range(const Field& field) {
    if (field.is_map()) return true;
    if (field.is_empty() || field.is_list() || field.node()->quoted) return false;
    const std::string_view text = field.node()->text;
    const auto dots = text.find("..");
    return dots != std::string_view::npos && number_length(text.substr(0, dots)) > 0 &&
           number_length(trim(text.substr(dots + 2))) > 0;
}

std::optional<Strings> read_range(const Field& field, std::size_t most) {
    std::optional<Strings> values = Strings();
    field.diagnostics().attempt(field.position(), [&] {
        const Range range = parse_range(field);
        const double count = count_of(range);
        if (count > static_cast<double>(most)) {
            values.reset();
            return;
        }
        values->reserve(static_cast<std::size_t>(count));
        while (static_cast<double>(values->size()) < count) {
            values->push_back(value_at(range, static_cast<double>(values->size())));
        }
    });
    return values;
}

}  // namespace daisyflow
