#include "metrics/output/duration_parser.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "base/localised_numbers.h"
#include "base/text.h"
#include "metrics/output/metric_extractor.h"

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
    return parse_with_decimal_mark(digits, contains(digits, ',') ? ',' : '.').value_or(NAN);
}

// A number with the name of its unit, such as "5 min".
struct Part {
    Span span;
    std::string_view name;
    double value = 0;
    std::size_t rank = 0;  // in `scales`
};

constexpr std::array scales{day, hour, minute, 1.0, 1e-3};

std::vector<Part> parts_in(std::string_view line, std::string_view text) {
    static const Pattern form(R"(\d[\d.,]* ?([a-z]+))");
    std::vector<Part> parts;
    for (auto found = form.next(text); found; found = form.next(text, found)) {
        const std::size_t begin = offset_in(line, found->whole);
        const std::string_view name = found->group;
        parts.push_back(
            {{begin, begin + found->whole.size()},
             name,
             value_of(trim(found->whole.substr(0, offset_in(found->whole, name)))),
             name == "ms" ? scales.size() - 1 : std::string_view("dhms").find(name[0])});
    }
    return parts;
}

std::string_view gap_between(const Capture& capture, const Part& larger, const Part& smaller) {
    return Span{larger.span.end, smaller.span.begin}.in(capture.line);
}

bool are_adjacent(const Part& larger, const Part& smaller) {
    return larger.rank + 1 == smaller.rank;
}

// Hours and minutes, or minutes and seconds. A bare m may be metres or a size, unless it stands
// between hours and seconds.
bool are_clearly_one_time(const std::vector<Part>& parts, std::size_t larger) {
    const Part& part = parts[larger];
    if (!are_adjacent(part, parts[larger + 1])) return false;
    if (part.name == "m") return larger > 0 && are_adjacent(parts[larger - 1], part);
    if (parts[larger + 1].name == "m") return larger + 2 < parts.size();
    return part.name.starts_with('h') || part.name.starts_with("min");
}

[[noreturn]] void refuse_part_of_time(std::string_view text) {
    throw BadOutput(fmt::format(
        "'{}' looks like one time, and the pattern catches only its end; put all of it in the "
        "group, or write the other numbers in the pattern, outside the group",
        text));
}

// Whether parts[larger], which stands before the group, belongs to the time. It may be a label.
bool joins_before(const Capture& capture, const std::vector<Part>& parts, std::size_t larger) {
    const Part& part = parts[larger];
    const Part& next = parts[larger + 1];
    if (part.rank >= next.rank || capture.asks_for_digits(part.span.begin)) return false;
    // The 3d of heat-3d.
    if (part.name == "d" && capture.before(part.span.begin).ends_with('-')) return false;
    const std::string_view gap = gap_between(capture, part, next);
    if (gap.empty()) return true;
    if (gap == ":") return are_adjacent(part, next) && !capture.asks_for(part.span.end);
    if (are_clearly_one_time(parts, larger))
        refuse_part_of_time(Span{part.span.begin, parts.back().span.end}.in(capture.line));
    return false;
}

// Whether the part after parts[larger] belongs to the time. It may be the next column.
bool joins_after(const Capture& capture, const std::vector<Part>& parts, std::size_t larger,
                 bool is_time) {
    const Part& part = parts[larger];
    const Part& next = parts[larger + 1];
    if (part.rank >= next.rank) return false;
    if (capture.group.holds(next.span.begin)) return true;
    // Without a unit, `(\d+)m` asks for the number of minutes.
    if (capture.asks_for_digits(next.span.begin) ||
        (!is_time && capture.asks_for(offset_in(capture.line, part.name))))
        return false;
    const std::string_view gap = gap_between(capture, part, next);
    if (gap.empty() || are_clearly_one_time(parts, larger)) return true;
    if (contains(gap, ',')) return is_time && are_adjacent(part, next);
    return is_time || (capture.group.holds(part.span) && are_adjacent(part, next));
}

std::optional<PrintedNumber> read_named_parts(const Capture& capture, std::size_t digit,
                                              bool is_time) {
    static const Pattern form(
        R"((?:^|[^\w.])((?:\d+ ?(?:d|days?|h|hrs?|hours?|m|mins?|minutes?)(?:,? (?:and )?|:)?)+)"
        R"(\d+(?:[.,]\d+)? ?(?:h|hrs?|hours?|m|mins?|minutes?|s|secs?|seconds?|ms))"
        R"((?: ?\d+ms)?|\d+s\d+ms)\b)");
    static const Pattern maximum(R"(\b(?i:max)\b)");
    const auto span = find_around(form, capture.line, digit);
    if (!span) return std::nullopt;
    const std::string_view text = span->in(capture.line);
    if (text.find(" min ") != std::string_view::npos && maximum.found_in(capture.line))
        return std::nullopt;
    const std::vector<Part> parts = parts_in(capture.line, text);
    std::size_t first = 0;
    while (first + 1 < parts.size() && parts[first].span.end <= digit) ++first;
    std::size_t last = first;
    while (first > 0 && joins_before(capture, parts, first - 1)) --first;
    while (last + 1 < parts.size() && joins_after(capture, parts, last, is_time)) ++last;
    if (first == last) return std::nullopt;
    double seconds = 0;
    for (std::size_t i = first; i <= last; ++i)
        seconds += parts[i].value * scales.at(parts[i].rank);
    return PrintedNumber{seconds, {parts[first].span.begin, parts[last].span.end}};
}

std::optional<PrintedNumber> read_clock(const Capture& capture, std::size_t digit, bool is_time) {
    static const Pattern form(
        R"((?:^|[^\d.-])((?:\d+(?:-| days?, ))?\d+(?::[0-5]\d){1,2}(?:\.\d+)?)(?:$|\D))");
    static const Pattern below_second(
        R"(\A ?[\[(]?(?:[mnuµμ\x{FFFD}]s(?:ecs?)?|(?:milli|micro|nano)seconds?)\b)");
    auto span = find_around(form, capture.line, digit);
    if (!span || below_second.found_in(capture.line.substr(span->end))) return std::nullopt;
    // The days of "2 days, 0:01:02" stand before the group.
    if (const auto comma = span->in(capture.line).find(", ");
        comma != std::string_view::npos && span->begin + comma < digit) {
        if (!capture.asks_for_digits(span->begin) && !capture.asks_for(span->begin + comma - 1))
            refuse_part_of_time(span->in(capture.line));
        span->begin += comma + 2;
    }
    for (std::size_t at = span->begin; at < span->end; ++at) {
        if (capture.line[at] == ':' ? capture.asks_for(at) : capture.asks_for_digits(at))
            return std::nullopt;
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
    const std::array clock_scales{1.0, minute, hour, day};
    double seconds = 0;
    for (std::size_t i = 0; i < parts.size(); ++i)
        seconds += value_of(parts[i]) * clock_scales.at(parts.size() - 1 - i);
    return PrintedNumber{seconds, *span};
}

}  // namespace

std::optional<PrintedNumber> read_duration(const Capture& capture, bool is_time) {
    const std::size_t digit = first_digit(capture);
    const auto named = read_named_parts(capture, digit, is_time);
    return named ? named : read_clock(capture, digit, is_time);
}

}  // namespace daisyflow
