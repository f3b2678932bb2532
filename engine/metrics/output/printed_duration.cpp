#include "metrics/output/printed_duration.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/decimal_mark.h"
#include "base/text.h"
#include "metrics/output.h"

namespace daisyflow {
namespace {

constexpr double minute = 60;
constexpr double hour = 3600;
constexpr double day = 24 * hour;

// The group of the match of `form` that holds the offset `digit`.
std::optional<Span> find_around(const Pattern& form, std::string_view line, std::size_t digit) {
    constexpr std::size_t reach = 80;
    for (std::size_t from = digit - std::min(digit, reach); from <= digit;) {
        const auto found = form.find(line, from);
        if (!found) break;
        const std::size_t begin = offset_in(line, found->group);
        const Span span{begin, begin + found->group.size()};
        if (span.holds(digit)) return span;
        from = span.end;
    }
    return std::nullopt;
}

double value_of(std::string_view digits) {
    return number_with_mark(digits, contains(digits, ',') ? ',' : '.').value_or(NAN);
}

std::optional<PrintedNumber> read_named_parts(const Capture& capture, std::size_t digit) {
    static const Pattern form(
        R"((?:^|[^\w.])((?:\d+ ?(?:d|days?|h|hrs?|hours?|m|mins?|minutes?)(?:,? (?:and )?|:)?)+)"
        R"(\d+(?:[.,]\d+)? ?(?:h|hrs?|hours?|m|mins?|minutes?|s|secs?|seconds?|ms))"
        R"((?: ?\d+ms)?|\d+s\d+ms)\b)");
    static const Pattern part(R"([\d.,]*\d ?[a-z]+)");
    static const Pattern maximum(R"(\b(?i:max)\b)");
    const auto span = find_around(form, capture.line, digit);
    if (!span) return std::nullopt;
    const std::string_view text = span->in(capture.line);
    if (text.find(" min ") != std::string_view::npos && maximum.found_in(capture.line))
        return std::nullopt;
    double seconds = 0;
    double larger = INFINITY;
    for (auto found = part.next(text); found; found = part.next(text, found)) {
        const auto letters = found->whole.find_first_of("dhms");
        const std::string_view name = found->whole.substr(letters);
        const std::array scales{day, hour, minute, 1.0};
        const double scale =
            name == "ms" ? 1e-3 : scales.at(std::string_view("dhms").find(name[0]));
        // Parts that do not get smaller are the columns of a table.
        if (scale >= larger) return std::nullopt;
        seconds += value_of(trim(found->whole.substr(0, letters))) * scale;
        larger = scale;
    }
    return PrintedNumber{seconds, *span};
}

std::optional<PrintedNumber> read_clock(const Capture& capture, std::size_t digit, bool is_time) {
    static const Pattern form(
        R"((?:^|[^\d.-])((?:\d+(?:-| days?, ))?\d+(?::[0-5]\d){1,2}(?:\.\d+)?)(?:$|\D))");
    const auto span = find_around(form, capture.line, digit);
    if (!span) return std::nullopt;
    for (std::size_t at = span->begin; at < span->end; ++at) {
        if (capture.line[at] == ':' && capture.asks_for(at)) return std::nullopt;
    }
    const std::string_view text = span->in(capture.line);
    if (!is_time && !capture.group.holds(*span)) {
        throw BadOutput(fmt::format(
            "'{}' looks like a time, and the pattern catches only a part; add 'unit: s' to read "
            "all of it, or write the colon in the pattern, outside the group",
            text));
    }
    const Strings parts = split(text, ":-, days");
    const bool has_days = text.find_first_of("-d") != std::string_view::npos;
    const std::size_t clock_parts = parts.size() - (has_days ? 1 : 0);
    if (clock_parts == 2 && (has_days || !contains(text, '.'))) {
        throw BadOutput(
            fmt::format("'{}' could be hours and minutes, or minutes and seconds; have the "
                        "program print seconds, or all three parts",
                        text));
    }
    const std::array scales{1.0, minute, hour, day};
    double seconds = 0;
    for (std::size_t i = 0; i < parts.size(); ++i)
        seconds += value_of(parts[i]) * scales.at(parts.size() - 1 - i);
    return PrintedNumber{seconds, *span};
}

}  // namespace

std::optional<PrintedNumber> read_duration(const Capture& capture, bool is_time) {
    const std::size_t digit = first_digit(capture);
    const auto named = read_named_parts(capture, digit);
    return named ? named : read_clock(capture, digit, is_time);
}

}  // namespace daisyflow
