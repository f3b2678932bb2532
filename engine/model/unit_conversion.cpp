#include "model/unit_conversion.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/text.h"
#include "base/units.h"

namespace daisyflow {
namespace {

// A unit as a multiple of `top` per `bottom`. These are base units, or empty for a count: ns/op is
// 1e-9 s, and Mops/s is 1e6 per s.
struct Dimension {
    double scale = 1;
    std::string top;
    std::string bottom;
    double other_scale = 0;  // of a second meaning: Gb is bits or bytes, m is minutes or milli

    [[nodiscard]] bool is_count() const { return top.empty() && bottom.empty(); }
};

// Converts a unit to the spelling that parse_unit knows.
std::string respelled(std::string word) {
    static const Pairs starts{{"milli", "m"}, {"micro", "u"}, {"nano", "n"}, {"kilo", "k"},
                              {"mega", "M"},  {"giga", "G"},  {"tera", "T"}, {"kibi", "Ki"},
                              {"mebi", "Mi"}, {"gibi", "Gi"}};
    static const Pairs ends{{"seconds", "s"}, {"second", "s"}, {"minute", "min"}, {"mins", "min"},
                            {"hour", "h"},    {"hrs", "h"},    {"hr", "h"},       {"bits", "bit"},
                            {"joules", "J"},  {"joule", "J"},  {"watts", "W"},    {"watt", "W"}};
    for (const auto& [start, symbol] : starts) {
        if (lower_case(word).starts_with(start)) word.replace(0, start.size(), symbol);
    }
    for (const auto& [end, symbol] : ends) {
        if (lower_case(word).ends_with(end))
            return word.substr(0, word.size() - end.size()) + symbol;
    }
    if (word.ends_with("bps")) return word.substr(0, word.size() - 3) + "bit/s";
    if (word.ends_with("Bps")) return word.substr(0, word.size() - 3) + "B/s";
    return word == "MF" || word == "GF" || word == "TF" ? word + "LOP" : word;
}

std::optional<Dimension> physical_unit(const std::string& word) {
    static const Named<Dimension> others{{"ps", {1e-12, "s"}},         {"day", {86400, "s"}},
                                         {"days", {86400, "s"}},       {"pJ", {1e-12, "J"}},
                                         {"Wh", {3600, "J"}},          {"kWh", {3.6e6, "J"}},
                                         {"m", {60, "s", "", 1e-3}},   {"mw", {1e-3, "W", "", 1e6}},
                                         {"mj", {1e-3, "J", "", 1e6}}, {"%", {1, "%"}}};
    static const Strings bases{"s", "B", "FLOP", "Hz", "J", "W"};
    if (const Dimension* other = lookup(others, word)) return *other;
    if (word.size() == 1 && word != "h" && !contains(bases, word)) return std::nullopt;
    const bool may_be_bits = word.ends_with('b') && multiplier_of(word.substr(0, word.size() - 1));
    try {
        const Unit unit =
            parse_unit(may_be_bits ? word.substr(0, word.size() - 1) + "B" : respelled(word));
        const Strings parts = split(unit.base, "/");
        if (parts.empty() || !contains(bases, parts[0])) return std::nullopt;
        return Dimension{unit.scale, parts[0], parts.size() > 1 ? parts[1] : "",
                         may_be_bits ? unit.scale / 8 : 0};
    } catch (const InputError&) {
        return std::nullopt;
    }
}

std::string singular(std::string_view word) {
    return lower_case(
        word.substr(0, word.size() - (word.ends_with('s') || word.ends_with('S') ? 1 : 0)));
}

// Returns the factor of a prefix such as the M of Mcells. The M of Messages is not a prefix, so the
// rest of the word must be well known, or be what `other` counts.
std::optional<double> prefix_of(std::string_view word, std::string_view other) {
    static const Strings counted{"op",  "iop",   "elem", "element", "item", "it",    "iter",
                                 "req", "msg",   "cell", "lup",     "up",   "tep",   "pixel",
                                 "tok", "token", "row",  "sample",  "load", "cycle", "event"};
    const auto prefix = word.size() > 2 ? multiplier_of(word.substr(0, 1)) : std::nullopt;
    if (!prefix) return std::nullopt;
    const std::string rest = singular(word.substr(1));
    const bool other_has_prefix = other.size() > 2 && multiplier_of(other.substr(0, 1));
    const bool is_prefix = contains(counted, rest) || rest == singular(other) ||
                           (other_has_prefix && rest == singular(other.substr(1)));
    return is_prefix ? prefix : std::nullopt;
}

Dimension dimension_of(std::string_view unit, std::string_view other = "") {
    const Strings parts = unit_parts(unit);
    Dimension whole = physical_unit(parts[0]).value_or(Dimension{
        multiplier_of(parts[0]).value_or(prefix_of(parts[0], unit_parts(other)[0]).value_or(1))});
    for (std::size_t i = 1; i < parts.size(); ++i) {
        const auto below = physical_unit(parts[i]);
        if (!below) continue;
        whole.scale /= below->scale;
        whole.other_scale /= below->scale;
        // FLOPS/s is a way of writing FLOP/s.
        whole.bottom = whole.top == "FLOP" ? below->top : whole.bottom + below->top;
    }
    return whole;
}

// Whether two words count the same thing, as Mcells and cell do.
bool count_alike(std::string_view one, std::string_view other) {
    const auto stem = [](std::string_view word, std::string_view beside) {
        return singular(word.substr(prefix_of(word, beside) ? 1 : 0));
    };
    return stem(one, other) == stem(other, one);
}

bool are_equal(double one, double other) {
    return std::abs(one - other) <= 1e-9 * other;
}

// Whether `binary` is to `decimal` as MiB is to MB.
bool is_binary_counterpart(double binary, double decimal) {
    const double power = std::round(std::log10(decimal) / 3);
    return power >= 1 && are_equal(binary, decimal * std::pow(1.024, power));
}

// Converts figures such as 1.2M and 1.2 M/s, where only a prefix is printed.
std::optional<double> convert_prefix(double number, std::string_view printed,
                                     std::string_view wanted, double scale) {
    const Dimension from = dimension_of(printed);
    const Dimension to = dimension_of(wanted);
    const bool is_rate = !from.bottom.empty();
    if (is_rate && from.bottom != to.bottom) return std::nullopt;
    if (!is_rate && to.top == "s") return number * from.scale * scale;
    // The prefix of the workflow's unit, apart from what it is divided by.
    const double declared =
        is_rate ? to.scale * scale : dimension_of(unit_parts(wanted)[0]).scale * scale;
    const bool has_same_letter = to.top.empty() && wanted.starts_with(unit_parts(printed)[0]);
    if (has_same_letter || are_equal(from.scale, declared) ||
        is_binary_counterpart(declared, from.scale) ||
        (to.top == "B" && are_equal(from.scale / 8, declared)))
        return number * scale;
    const bool is_binary = unit_parts(printed)[0].ends_with('i');
    if (to.top == "B" && !is_binary) {
        throw AmbiguousUnit(fmt::format(
            "for bytes, '{}' could be a power of 1000 or of 1024; have the program print a unit "
            "such as MB or MiB, or always the same prefix",
            printed));
    }
    if (is_rate) return number * from.scale / to.scale;
    if (is_binary || are_equal(declared, 1)) return number * from.scale * scale / declared;
    throw AmbiguousUnit(
        fmt::format("'{}' could multiply the figure's 'unit' or replace its prefix; give a 'unit' "
                    "without a prefix, or have the program print the whole unit",
                    printed));
}

}  // namespace

Strings unit_parts(std::string_view unit) {
    std::string text(unit);
    for (auto at = text.find(" per "); at != std::string::npos; at = text.find(" per "))
        text.replace(at, std::string_view(" per ").size(), "/");
    Strings parts = split(text, "/");
    for (auto& part : parts) part = std::string(trim(part));
    if (parts.empty() || text.starts_with('/')) parts.emplace(parts.begin());
    return parts;
}

bool is_multiple(std::string_view word) {
    return dimension_of(word).scale != 1;
}

bool is_unit(std::string_view word) {
    return !dimension_of(word).is_count() || prefix_of(word, "");
}

bool is_time_unit(std::string_view word) {
    const Dimension dimension = dimension_of(word);
    return dimension.top == "s" && dimension.bottom.empty();
}

Better better_for_unit(std::string_view unit) {
    static const Strings rates{"fps",  "qps",  "tps",  "rps", "pps", "iops",
                               "mips", "lups", "teps", "ups", "tops"};
    const std::string word = lower_case(unit);
    if (contains(rates, word) ||
        (word.size() > 1 && multiplier_of(unit.substr(0, 1)) && contains(rates, word.substr(1))))
        return Better::higher;
    // Simulations print the time that they simulate in a day, and its inverse.
    const Strings parts = unit_parts(unit);
    if (parts.size() == 2 && is_time_unit(parts[0]) && is_time_unit(parts[1]))
        return parts[1] == "day" || parts[1] == "s" ? Better::higher : Better::unknown;
    // m may be metres.
    if (contains(parts, "m") && parts.back() != "s") return Better::unknown;
    const Dimension dimension = dimension_of(unit);
    if (dimension.bottom.ends_with('s')) return Better::higher;
    return dimension.top == "s" ? Better::lower : Better::unknown;
}

std::optional<double> multiplier_of(std::string_view word) {
    static const Named<double> multipliers{{"k", 1e3},        {"K", 1e3},       {"M", 1e6},
                                           {"G", 1e9},        {"T", 1e12},      {"Ki", 0x1p10},
                                           {"Mi", 0x1p20},    {"Gi", 0x1p30},   {"Ti", 0x1p40},
                                           {"thousand", 1e3}, {"million", 1e6}, {"billion", 1e9}};
    const double* found = lookup(multipliers, std::string(word));
    return found == nullptr ? std::nullopt : std::optional(*found);
}

std::optional<double> convert_unit(double number, std::string_view printed, std::string_view wanted,
                                   double scale) {
    if (printed == wanted) return number;
    if (multiplier_of(unit_parts(printed)[0]))
        return convert_prefix(number, printed, wanted, scale);
    const Dimension from = dimension_of(printed, wanted);
    const Dimension to = dimension_of(wanted, printed);
    if (from.is_count() && !count_alike(unit_parts(printed)[0], unit_parts(wanted)[0]))
        return std::nullopt;
    // GFLOPs is written both for a count and for a rate.
    const bool is_flop = from.top == "FLOP" && to.top == "FLOP" && !contains(printed, '/');
    if (from.top != to.top || (from.bottom != to.bottom && !is_flop)) {
        // Progress bars change from it/s to s/it.
        const bool is_inverse = contains(printed, '/') && contains(wanted, '/') &&
                                from.top == to.bottom && from.bottom == to.top;
        return is_inverse ? std::optional(1 / (number * from.scale) / to.scale) : std::nullopt;
    }
    // If the workflow says KiB and the program prints kB, the workflow is trusted.
    const double declared = to.scale * scale;
    if (are_equal(from.scale, declared) || are_equal(from.other_scale, declared) ||
        (from.top == "B" && is_binary_counterpart(declared, from.scale)))
        return number * scale;
    if (from.other_scale != 0) {
        throw AmbiguousUnit(fmt::format(
            "the unit '{}' could be {}; have the program print it in full, or always in the "
            "figure's 'unit'",
            printed,
            from.top == "B"   ? "bits or bytes"
            : from.top == "s" ? "minutes or milli"
                              : "milli or mega"));
    }
    return number * from.scale / to.scale;
}

std::optional<double> unit_ratio(std::string_view unit, std::string_view wanted) {
    if (unit == wanted) return 1;
    if (unit.empty() || wanted.empty()) return std::nullopt;
    const Dimension from = dimension_of(unit, wanted);
    const Dimension to = dimension_of(wanted, unit);
    const std::string one = unit_parts(unit)[0];
    const std::string other = unit_parts(wanted)[0];
    const auto is_prefix = [](const std::string& word) {
        return word.empty() || multiplier_of(word);
    };
    const bool is_alike =
        !from.top.empty() || count_alike(one, other) || (is_prefix(one) && is_prefix(other));
    if (!is_alike || from.top != to.top || from.bottom != to.bottom || from.other_scale != 0 ||
        to.other_scale != 0)
        return std::nullopt;
    return from.scale / to.scale;
}

bool are_incompatible(std::string_view printed, std::string_view wanted) {
    return !dimension_of(printed).is_count() && !dimension_of(wanted).is_count();
}

}  // namespace daisyflow
