// The digits of the capture are extended to both sides, over whatever can stand inside a number
// and is not asked for by the pattern. If the result is no number, as in the CSV line 12,345,7 or
// the date 01.02.2026, they are extended again over fewer kinds of separators.
#include "metrics/output/number_parser.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <vector>

#include "base/localised_numbers.h"
#include "base/text.h"
#include "metrics/output/metric_extractor.h"

namespace daisyflow {
namespace {

using namespace std::string_view_literals;
using Separators = std::vector<std::string_view>;

const Separators in_plain_numbers{".",  "e",   "e-",  "e+",  "E",   "E-",     "E+",  "d-",
                                  "d+", "D",   "D-",  "D+",  "d",   ".e",     ".e-", ".e+",
                                  ".E", ".E-", ".E+", ".D-", ".D+", "e\u2212"};

Separators in_grouped_numbers() {
    Separators all = in_plain_numbers;
    all.emplace_back(",");
    all.insert(all.end(), group_separators.begin(), group_separators.end());
    return all;
}

bool ends_in_word(std::string_view text) {
    return !text.empty() && std::isalnum(static_cast<unsigned char>(text.back())) != 0;
}

// Whether the pattern treats the separator at `span` as the end of a field. A space, or a point
// after the group, also ends words and sentences, so the pattern must go on beyond it.
bool ends_field(const Capture& capture, Span span) {
    const bool is_after = span.begin >= capture.group.end;
    const std::size_t beyond = is_after ? span.end : span.begin - 1;
    if (!capture.group.holds(span) && capture.asks_for_digits(beyond)) return true;
    const bool goes_on = capture.match.holds(beyond);
    const char first = capture.line[span.begin];
    if (!goes_on && (first == ' ' || (is_after && first == '.'))) return false;
    return capture.asks_for(span.begin);
}

Span extended(const Capture& capture, std::size_t digit, const Separators& separators,
              bool over_spaces = false) {
    constexpr std::size_t longest_number = 64;
    const auto joins = [&](std::size_t begin, std::string_view separator) {
        const Span span{begin, begin + separator.size()};
        return capture.has_digit_at(span.begin - 1) && capture.has_digit_at(span.end) &&
               span.in(capture.line) == separator &&
               (separator != " " || over_spaces || capture.group.holds(span)) &&
               !ends_field(capture, span);
    };
    Span run{digit, digit};
    for (bool has_grown = true; has_grown;) {
        while (capture.has_digit_at(run.end) &&
               (run.end != capture.group.end || !capture.asks_for(run.end)))
            ++run.end;
        const auto next =
            std::ranges::find_if(separators, [&](auto one) { return joins(run.end, one); });
        has_grown = next != separators.end() && run.end - digit < longest_number;
        if (has_grown) run.end += next->size();
    }
    for (bool has_grown = true; has_grown;) {
        while (capture.has_digit_at(run.begin - 1) &&
               (run.begin != capture.group.begin || !capture.asks_for(run.begin - 1)))
            --run.begin;
        const auto next = std::ranges::find_if(separators, [&](auto one) {
            return run.begin > one.size() && joins(run.begin - one.size(), one);
        });
        has_grown = next != separators.end() && digit - run.begin < longest_number;
        if (has_grown) run.begin -= next->size();
    }
    // The point of .5, which is not the last of a row of dots nor the end of a word.
    if (const std::size_t point = run.begin - 1; capture.before(run.begin).ends_with('.')) {
        const std::string_view before = capture.before(point);
        if (capture.group.holds(point) ||
            (!ends_in_word(before) && !before.ends_with('.') && !capture.asks_for(point) &&
             !contains(run.in(capture.line), '.')))
            run.begin = point;
    }
    return run;
}

std::optional<double> value_with(char mark, std::string_view digits) {
    std::string text = lower_case(digits);
    std::ranges::replace(text, 'd', 'e');  // Fortran prints 1.5D-03
    return parse_with_decimal_mark(text, mark);
}

bool is_number(std::string_view digits) {
    return value_with('.', digits) || value_with(',', digits);
}

// Whether an earlier line names as many columns, between commas, as the captured line has.
bool is_csv_row(const Capture& capture) {
    static const Pattern header(R"(^(?:# ?)?"?\pL[^,=:\n]*(?:,"?\pL[^,=:\n]*)+$)");
    if (capture.pattern == nullptr) return false;
    const std::string_view above =
        capture.output.substr(0, offset_in(capture.output, capture.line));
    const auto commas = std::ranges::count(capture.line, ',');
    for (auto found = header.next(above); found; found = header.next(above, found)) {
        if (std::ranges::count(found->whole, ',') == commas) return true;
    }
    return false;
}

// Whether the separator inside the run also stands outside it, as in name,12,345 or size_64_128.
bool is_in_list(const Capture& capture, Span run) {
    static const Pattern next_field(R"(\A,(?:\S|$))");
    const std::string_view before = capture.before(run.begin);
    const std::string_view after = capture.line.substr(run.end);
    const std::string_view digits = run.in(capture.line);
    if (contains(digits, '_')) return before.ends_with('_') || ends_in_word(before);
    if (!contains(digits, ',')) return false;
    return before.ends_with(',') || (before.empty() && next_field.found_in(after));
}

Span digits_of(const Capture& capture, std::size_t digit) {
    static const Separators all = in_grouped_numbers();
    const Span grouped = extended(capture, digit, all);
    const std::string_view digits = grouped.in(capture.line);
    const bool spans_fields = contains(digits, ',') && is_csv_row(capture);
    if (!spans_fields &&
        (capture.group.holds(grouped) || (is_number(digits) && !is_in_list(capture, grouped))))
        return grouped;
    static const Pattern out_of_range(R"(\A[\d.]+[eEdD][-+]?\d+\z)");
    const Span plain = extended(capture, digit, in_plain_numbers);
    if (is_number(plain.in(capture.line)) || out_of_range.found_in(plain.in(capture.line)))
        return plain;
    return {std::max(plain.begin, capture.group.begin), std::min(plain.end, capture.group.end)};
}

// The decimal mark that the output's other numbers have, or 0 if they show none or both. Only a
// number with a unit or between semicolons counts, since 0,1 may be a list and 5.10 a version.
char mark_in(std::string_view output) {
    static const auto pattern_for = [](std::string_view mark, std::string_view more) {
        return Pattern(fmt::format(
            R"((?:^|[\s=:(])(?:(?:0{0}\d+|[\d.,]*\d{0}(?:\d\d?|\d{{4,}})) *)"
            R"((?:%|(?:[mnuµ]?s(?:ec)?|seconds|[kKMGT]i?B|[MG]Hz|[MGT](?i:flops?))\b))|{1})",
            mark, more));
    };
    static const Pattern point = pattern_for(R"(\.)", R"([\s=:][1-9]\d?\d?(?:,\d{3}){2,} )");
    static const Pattern comma = pattern_for(",", R"(;[\d.]*\d,\d\d?(?:;|$))");
    const bool has_point = point.found_in(output);
    if (has_point == comma.found_in(output)) return 0;
    return has_point ? '.' : ',';
}

// For 1,234 and 1.234, which have a value with either mark.
char choose_mark(const Capture& capture, std::string_view digits, std::string_view expression) {
    static const Pattern expects_thousands(
        R"(\[(?:(?:\\d|0-9),|,(?:\\d|0-9))\]|,(?:\\d|\[0-9\])\{3\})");
    const char mark = mark_in(capture.output);
    if (contains(digits, ',')) {
        if (mark != 0) return mark;
        if (expects_thousands.found_in(expression)) return '.';
        throw BadOutput(fmt::format(
            "the comma of '{}' could be a decimal comma or a thousands separator; {}run the "
            "program with LC_ALL=C, or have it print no comma",
            digits,
            capture.pattern == nullptr ? "" : R"(write the group as ([\d,]+) for thousands, or )"));
    }
    if (mark != ',') return '.';
    throw BadOutput(
        fmt::format("the point of '{}' could be a thousands separator, since other numbers have a "
                    "decimal comma; run the program with LC_ALL=C",
                    digits));
}

[[noreturn]] void refuse_one_or_several(std::string_view digits, std::string_view separator) {
    throw BadOutput(fmt::format(
        "'{}' could be one number or several, and the pattern catches only a part; put all of it "
        "in the group, or write the {} and the next number in the pattern, outside the group",
        digits, separator));
}

// The checks of a number that goes on beyond the group, where that could as well be the next field.
void refuse_doubtful_commas(const Capture& capture, Span run) {
    const std::string_view digits = run.in(capture.line);
    const std::string_view before = capture.before(run.begin);
    const std::string_view after = capture.line.substr(run.end);
    if (contains(digits, ',') && !capture.group.holds(run)) {
        const bool is_enclosed = (before.empty() && after.empty()) ||
                                 (before.ends_with('[') && after.starts_with(']')) ||
                                 (before.ends_with('(') && after.starts_with(')'));
        const bool is_pair = !value_with('.', digits) && !contains(digits, '.') &&
                             !capture.has_unit_at(run.end) && mark_in(capture.output) != ',';
        // In 256,125.5 the digits before the group may be another field. In 1,234,567 they are not.
        const bool follows_field = std::ranges::count(digits, ',') == 1 &&
                                   run.begin + digits.find(',') < capture.group.begin;
        if (is_enclosed || is_pair || follows_field) refuse_one_or_several(digits, "comma");
    }
    // `n = (\d+),` was written for "n = 999, ..." and now meets "n = 1,000, ...".
    if (capture.match.end != run.end + 1 || !after.starts_with(',') || before.empty()) return;
    Capture shorter = capture;
    shorter.match.end = run.end;
    const Span whole = digits_of(shorter, run.end - 1);
    if (whole != run) refuse_one_or_several(whole.in(capture.line), "comma");
}

// One space separates two columns, but 1 234 567 may be one number.
void refuse_doubtful_spaces(const Capture& capture, std::size_t digit, Span run) {
    static const Separators separators{" ", ".", ","};
    static const Pattern starts_number(R"((?:\A|[=(\[]|(?:\A|\D)[\s:])[-+]?\z)");
    const Span wide = extended(capture, digit, separators, true);
    if (wide.holds(run) && wide != run && std::ranges::count(wide.in(capture.line), ' ') >= 2 &&
        is_number(wide.in(capture.line)) && starts_number.found_in(capture.before(wide.begin)))
        refuse_one_or_several(wide.in(capture.line), "space");
}

void refuse_other_notations(const Capture& capture, Span run) {
    static const Pattern stray_before(R"(\d\x{FFFD}\z)");
    static const Pattern stray_after(R"(\A\x{FFFD}\d)");
    static const Pattern hexadecimal(R"(\A0[xX][[:xdigit:]])");
    static const Pattern windows_nan(R"(\A1\.#[A-Z])");
    if (stray_before.found_in(capture.before(run.begin)) ||
        stray_after.found_in(capture.line.substr(run.end)))
        throw BadOutput(
            "a NUL or a byte that is not UTF-8 stands between the digits; have the program "
            "write UTF-8, or save it as UTF-8");
    if (hexadecimal.found_in(capture.line.substr(run.begin)))
        throw BadOutput("the number is hexadecimal; have the program print it in decimal");
    if (windows_nan.found_in(capture.line.substr(run.begin))) refuse_as_number("1.#");
}

// Fortran leaves the E out of an exponent of three digits: 1.5-103. A range looks the same.
std::optional<PrintedNumber> with_bare_exponent(const Capture& capture, Span run) {
    static const Pattern form(R"((?:^|[^\w.])(\d?\.\d+[-+][1-3]\d\d)(?:$|[^\w.]|\.\s|\.$))");
    constexpr std::size_t reach = 40;
    constexpr std::size_t exponent_size = 4;
    const auto found = form.find(capture.line, run.begin - std::min(run.begin, reach));
    if (!found) return std::nullopt;
    const std::size_t begin = offset_in(capture.line, found->group);
    const Span whole{begin, begin + found->group.size()};
    const std::size_t sign = whole.end - exponent_size;
    if (!whole.holds(run) || capture.asks_for(sign) || capture.has_unit_at(whole.end))
        return std::nullopt;
    if (!capture.group.holds(whole) && sign - begin < "0.123"sv.size()) {
        throw BadOutput(fmt::format(
            "'{}' could be a range or a number with Fortran's exponent; put all of it in the "
            "group, or write the sign in the pattern, outside the group",
            found->group));
    }
    const auto value = value_with('.', std::string(found->group).insert(sign - begin, "e"));
    if (!value) refuse_as_number(found->group);
    return PrintedNumber{*value, whole};
}

// A dash after a word or a number, as in node-5, 10-20 or a date, is no minus.
PrintedNumber with_sign(const Capture& capture, PrintedNumber number) {
    for (const std::string_view minus : {"-"sv, "\u2212"sv, "\u2013"sv}) {
        if (!capture.before(number.span.begin).ends_with(minus)) continue;
        const std::size_t at = number.span.begin - minus.size();
        const std::string_view before = capture.before(at);
        const bool is_dash = ends_in_word(before) || before.ends_with(minus) ||
                             before.ends_with("+/") || before.ends_with('+') ||
                             before.ends_with('%');
        if (capture.group.holds(at) || (!is_dash && !capture.asks_for(at)))
            return {-number.value, {at, number.span.end}};
    }
    return number;
}

}  // namespace

void refuse_as_number(std::string_view text) {
    if (text.starts_with("**")) {
        throw BadOutput(
            "found asterisks, which Fortran prints for a number that does not fit its format; "
            "widen the format");
    }
    throw BadOutput(fmt::format("found '{}', which is not a finite number",
                                quote_line(text, text.substr(0, 0))));
}

std::size_t first_digit(const Capture& capture) {
    static const Pattern start(R"(\A[(\["'~]?[-+\x{2212}\x{2013}]?\.?(\d))");
    const auto found = start.find(capture.group.in(capture.line));
    if (!found) refuse_as_number(capture.group.in(capture.line));
    return offset_in(capture.line, found->group);
}

PrintedNumber read_number(const Capture& capture, std::string_view expression) {
    const std::size_t digit = first_digit(capture);
    const Span run = digits_of(capture, digit);
    refuse_other_notations(capture, run);
    if (const auto number = with_bare_exponent(capture, run)) return with_sign(capture, *number);
    const std::string_view digits = run.in(capture.line);
    const auto with_point = value_with('.', digits);
    const auto with_comma = value_with(',', digits);
    if (!with_point && !with_comma) refuse_as_number(digits);
    refuse_doubtful_commas(capture, run);
    refuse_doubtful_spaces(capture, digit, run);
    const bool has_comma = !with_point || (with_comma && with_comma != with_point &&
                                           choose_mark(capture, digits, expression) == ',');
    return with_sign(capture, {(has_comma ? with_comma : with_point).value_or(NAN), run});
}

}  // namespace daisyflow
