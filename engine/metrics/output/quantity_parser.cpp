#include "metrics/output/quantity_parser.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "metrics/output/duration_parser.h"
#include "metrics/output/metric_extractor.h"
#include "model/unit_conversion.h"

namespace daisyflow {
namespace {

struct Read {
    Quantity quantity;
    std::size_t end = 0;  // of what was read
};

std::optional<PrintedNumber> duration_in(const Capture& capture, const Extraction& extraction) {
    const bool is_time = is_time_unit(extraction.unit);
    return is_time || extraction.unit.empty() ? read_duration(capture, is_time) : std::nullopt;
}

// The unit in a label such as "latency (us): ".
std::optional<UnitWord> unit_in_label(const Capture& capture, std::size_t number) {
    static const Pattern label(R"([\[(]([\pL\x{FFFD}/]+)[\])][ \t]*[:=][ \t]*\z)");
    const auto found = label.find(capture.before(number));
    if (!found) return std::nullopt;
    // The (s) of "Socket(s):" is a plural, and that of "time(s):" a unit.
    static const Pattern plural(R"(\pL\(s\)\W*\z)");
    static const Pattern names_time(
        R"((?i:time|latency|duration|elapsed|wall|total|mean|avg|\bt)\(s\)\W*\z)");
    if (plural.found_in(capture.before(number)) && !names_time.found_in(capture.before(number)))
        return std::nullopt;
    auto word = capture.word_after(offset_in(capture.line, found->group));
    // The "min" of "time (min):" is as likely to be the minimum.
    return word && is_unit(word->text) && lower_case(word->text) != "min" ? word : std::nullopt;
}

// Whether the pattern would also match with another prefix, which `(\S+) ms` would not.
bool may_change(const Capture& capture, const UnitWord& word) {
    if (!capture.match.holds(word.span.begin)) return true;
    static const Pattern prefix(R"(\A(?:[KMGT]i|[kKMGTmunµμ\x{FFFD}])?)");
    const std::string_view printed = word.span.in(capture.line);
    const std::string_view own = prefix.find(printed).value_or(Pattern::Match{}).whole;
    const Span span{word.span.begin, word.span.begin + own.size()};
    static const Strings prefixes{"k", "K", "M", "G", "Ki", "Mi", "Gi", "m", "u", "µ", "n"};
    return std::ranges::any_of(prefixes, [&](const std::string& other) {
        // A pattern that ends with M also matches the start of Mi.
        const bool starts_alike = capture.match.end <= span.end && other.starts_with(own);
        return other != own && !starts_alike && capture.matches_with(span, other);
    });
}

// A K is kelvin if it stands apart, or if the number is labelled or declared as a temperature.
bool is_kelvin(const Capture& capture, const UnitWord& word, std::string_view unit) {
    static const Pattern label(R"((?:\bT|\b(?i:temp(?:erature)?))\W+[\d.]+\z)");
    return word.text == "K" && (!word.is_attached || lower_case(unit).starts_with("kelvin") ||
                                label.found_in(capture.before(word.span.begin)));
}

// In "time 1.5 MB/s 300" a unit is the label of the next number.
bool may_be_label(const Capture& capture, const UnitWord& word) {
    static const Pattern number(R"(\A[ \t]*[:=]?[ \t]*[-+]?\.?\d[\d.]*)");
    if (word.is_attached) return false;
    const auto next = number.find(capture.line.substr(word.span.end));
    return next && !capture.has_unit_at(word.span.end + next->whole.size());
}

Read without_declared_unit(const Capture& capture, const PrintedNumber& number) {
    Read read{{number.value, ""}, number.span.end};
    auto word = capture.word_after(read.end);
    if (word && (word->is_attached || word->text.size() > 2) && !is_kelvin(capture, *word, "")) {
        if (const auto multiplier = multiplier_of(word->text)) {
            read.end = word->span.end;
            if (!may_change(capture, *word)) return read;
            read.quantity.value *= *multiplier;
            word = capture.word_after(read.end);
        }
    }
    const bool has_unit = word && (is_unit(word->text) || multiplier_of(word->text)) &&
                          (is_time_unit(word->text) || !may_be_label(capture, *word));
    if (has_unit) {
        read.end = word->span.end;
    } else {
        word = unit_in_label(capture, number.span.begin);
    }
    if (word && word->text != "%" && may_change(capture, *word)) read.quantity.unit = word->text;
    return read;
}

// A word far from the number may be the next column, and a single letter may be anything.
void refuse_other_kind(const Capture& capture, const UnitWord& word, const std::string& wanted) {
    const bool is_letter = !word.is_attached && word.text.size() == 1 && word.text != "s";
    if (word.is_far || is_letter || may_be_label(capture, word) ||
        !are_incompatible(word.text, wanted))
        return;
    throw BadOutput(
        fmt::format("the number is printed in {}, which cannot be converted to {}; correct 'unit', "
                    "or the pattern",
                    word.text, wanted));
}

// For "900 K ops/s", where the K must be the prefix of the figure's unit.
void require_same(double multiplied, double as_printed, const UnitWord& unit) {
    if (std::abs(multiplied - as_printed) <= 1e-9 * std::abs(as_printed)) return;
    throw BadOutput(fmt::format(
        "a K that stands apart is not read as a thousand; give the figure the unit 'k{}', or have "
        "the program print the K without a space",
        unit.text));
}

Read in_declared_unit(const Capture& capture, const PrintedNumber& number,
                      const Extraction& wanted) {
    const auto convert = [&](double value, const UnitWord& word) {
        return convert_unit(value, word.text, wanted.unit, wanted.scale);
    };
    if (const auto word = capture.word_after(number.span.end)) {
        // 1.2k MB/s, or 1.2 million cells.
        const auto multiplier = multiplier_of(word->text);
        Read as_printed{{number.value * wanted.scale, wanted.unit}, word->span.end};
        if (multiplier && !may_change(capture, *word)) return as_printed;
        const bool is_temperature = is_kelvin(capture, *word, wanted.unit);
        if (const auto next = capture.word_after(word->span.end); multiplier && next) {
            if (const auto value = convert(number.value * *multiplier, *next)) {
                if (is_temperature) require_same(*value, as_printed.quantity.value, *next);
                return {{*value, wanted.unit}, next->span.end};
            }
        }
        // For bytes, a K is either the figure's own prefix or an error.
        if (is_temperature && wanted.unit != "B") return as_printed;
        const bool is_column = word->is_far && word->text.size() == 1 && word->text != "s";
        if (const auto value = is_column ? std::nullopt : convert(number.value, *word))
            return {{*value, wanted.unit}, word->span.end};
        refuse_other_kind(capture, *word, wanted.unit);
    }
    const auto label = unit_in_label(capture, number.span.begin);
    const auto value = label ? convert(number.value, *label) : std::nullopt;
    return {{value.value_or(number.value * wanted.scale), wanted.unit}, number.span.end};
}

Read read_whole(const Capture& capture, const Extraction& extraction) {
    if (const auto time = duration_in(capture, extraction)) {
        const std::string unit = extraction.unit.empty() ? "s" : extraction.unit;
        return {{convert_unit(time->value, "s", unit).value_or(NAN), unit}, time->span.end};
    }
    const PrintedNumber number = read_number(capture, extraction.pattern);
    return extraction.unit.empty() ? without_declared_unit(capture, number)
                                   : in_declared_unit(capture, number, extraction);
}

}  // namespace

Quantity read_quantity(const Capture& capture, const Extraction& extraction) try {
    // After the figure, the group may hold punctuation and further words, but no other number.
    static const Pattern harmless(R"(\A[%x×]?[.,;:!)\]}"'\x{FFFD}]*(?:\s\D*)?\z)");
    const Read read = read_whole(capture, extraction);
    const Span rest{std::clamp(read.end, capture.group.begin, capture.group.end),
                    capture.group.end};
    if (!std::isfinite(read.quantity.value) || !harmless.found_in(rest.in(capture.line)))
        refuse_as_number(capture.group.in(capture.line));
    return read.quantity;
} catch (const AmbiguousUnit& error) {
    throw BadOutput(error.what());
}

Span span_of_number(const Capture& capture, const Extraction& extraction) {
    const auto time = duration_in(capture, extraction);
    return time ? time->span : read_number(capture, extraction.pattern).span;
}

}  // namespace daisyflow
