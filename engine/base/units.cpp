#include "base/units.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "base/error.h"
#include "base/text.h"

namespace daisyflow {
namespace {

struct Prefix {
    std::string_view symbol;
    double scale;
};

constexpr double kibi = 1024;
constexpr std::array<Prefix, 10> large_prefixes{{{"k", 1e3},
                                                 {"M", 1e6},
                                                 {"G", 1e9},
                                                 {"T", 1e12},
                                                 {"P", 1e15},
                                                 {"Ki", kibi},
                                                 {"Mi", kibi* kibi},
                                                 {"Gi", kibi* kibi* kibi},
                                                 {"Ti", kibi* kibi* kibi* kibi},
                                                 {"Pi", kibi* kibi* kibi* kibi* kibi}}};
constexpr std::size_t decimal_prefixes = 5;
constexpr std::array<Prefix, 5> small_prefixes{
    {{"m", 1e-3}, {"µ", 1e-6}, {"n", 1e-9}, {"u", 1e-6}, {"μ", 1e-6}}};
constexpr std::size_t printed_small_prefixes = 3;

struct Spelling {
    std::string_view text;
    std::string_view base;
    double scale;
    bool large;
    bool small;
};

constexpr std::array<Spelling, 34> spellings{{
    {"s", "s", 1, false, true},
    {"sec", "s", 1, false, true},
    {"seconds", "s", 1, false, false},
    {"secs", "s", 1, false, true},
    {"milliseconds", "s", 1e-3, false, false},
    {"microseconds", "s", 1e-6, false, false},
    {"nanoseconds", "s", 1e-9, false, false},
    {"min", "s", 60, false, false},
    {"minutes", "s", 60, false, false},
    {"hours", "s", 3600, false, false},
    {"B/sec", "B/s", 1, true, false},
    {"FLOP/sec", "FLOP/s", 1, true, false},
    {"h", "s", 3600, false, false},
    {"B", "B", 1, true, false},
    {"Byte", "B", 1, true, false},
    {"Bytes", "B", 1, true, false},
    {"B/s", "B/s", 1, true, false},
    {"Byte/s", "B/s", 1, true, false},
    {"Bytes/s", "B/s", 1, true, false},
    {"bit", "B", 0.125, true, false},
    {"bit/s", "B/s", 0.125, true, false},
    {"FLOP", "FLOP", 1, true, false},
    {"FLOP/s", "FLOP/s", 1, true, false},
    {"FLOPS", "FLOP/s", 1, true, false},
    {"FLOPS/s", "FLOP/s", 1, true, false},
    {"loads", "loads", 1, true, false},
    {"loads/s", "loads/s", 1, true, false},
    {"cycles", "cycles", 1, true, false},
    {"instructions", "instructions", 1, true, false},
    {"op", "op", 1, true, false},
    {"op/s", "op/s", 1, true, false},
    {"Hz", "Hz", 1, true, false},
    {"J", "J", 1, true, true},
    {"W", "W", 1, true, true},
}};

// Returns every unit that `text` could name. Letter case matters only if `exact` is set.
std::vector<Unit> readings(std::string_view text, bool exact) {
    std::vector<Unit> found;
    const std::string wanted = exact ? std::string(text) : lower_case(text);
    const auto consider = [&](Prefix prefix, const Spelling& spelling) {
        if (prefix.symbol.size() + spelling.text.size() != wanted.size()) return;
        const std::string name = std::string(prefix.symbol).append(spelling.text);
        if ((exact ? name : lower_case(name)) != wanted) return;
        found.push_back({prefix.scale * spelling.scale, std::string(spelling.base)});
    };
    for (const auto& spelling : spellings) {
        consider({"", 1}, spelling);
        for (const auto& prefix : large_prefixes) {
            if (spelling.large) consider(prefix, spelling);
        }
        for (const auto& prefix : small_prefixes) {
            if (spelling.small) consider(prefix, spelling);
        }
    }
    return found;
}

// "Gb" and "Mb/s" mean bits, but are also common misspellings of bytes.
void refuse_bits_or_bytes(std::string_view text) {
    const auto b = text.find('b');
    if (b == std::string_view::npos || !contains(std::string_view("KMGTP"), text[0])) return;
    const std::string_view prefix = text.substr(0, b);
    const std::string_view rest = text.substr(b + 1);
    if ((b != 1 && prefix.substr(1) != "i") || !(rest.empty() || rest.starts_with("/s"))) return;
    throw InputError(fmt::format("'{0}' could be bits or bytes; write {1}B{2} or {1}bit{2}", text,
                                 prefix, rest));
}

// Reads the number that `text` starts with, and leaves the rest in `text`.
std::optional<double> take_number(std::string_view& text) {
    if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
    double value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc() || !std::isfinite(value)) return std::nullopt;
    text.remove_prefix(static_cast<std::size_t>(end - text.data()));
    return value;
}

Prefix prefix_for(double magnitude, std::string_view base_unit) {
    // What rounds up to 1000 belongs to the next prefix.
    const double rounded = magnitude * (1 + 5e-5);
    const auto* spelling = std::ranges::find(spellings, base_unit, &Spelling::text);
    Prefix best{"", 1};
    if (spelling == spellings.end() || magnitude == 0) return best;
    for (std::size_t i = 0; spelling->large && i < decimal_prefixes; ++i) {
        if (rounded >= large_prefixes.at(i).scale) best = large_prefixes.at(i);
    }
    for (std::size_t i = 0; spelling->small && i < printed_small_prefixes; ++i) {
        if (rounded < best.scale) best = small_prefixes.at(i);
    }
    return best;
}

}  // namespace

std::optional<double> parse_number(std::string_view text) {
    text = trim(text);
    const auto value = take_number(text);
    return text.empty() ? value : std::nullopt;
}

std::int64_t parse_count(std::string_view text, std::int64_t least, std::int64_t most) {
    const auto value = parse_number(text);
    if (!value || *value != std::floor(*value) || *value < static_cast<double>(least) ||
        *value > static_cast<double>(most)) {
        throw InputError(
            fmt::format("'{}' is not a whole number from {} to {}", text, least, most));
    }
    return static_cast<std::int64_t>(*value);
}

Unit parse_unit(std::string_view text) {
    text = trim(text);
    refuse_bits_or_bytes(text);
    if (lower_case(text) == "flop/b" || lower_case(text) == "flop/byte") return {1, "FLOP/B"};
    auto found = readings(text, true);
    if (found.empty()) found = readings(text, false);
    if (found.empty()) return {1, std::string(text)};
    if (found.size() > 1) {
        throw InputError(fmt::format("'{0}' could be milli or mega; write m{1} or M{1}", text,
                                     found.front().base));
    }
    return found.front();
}

Quantity parse_quantity(std::string_view text) {
    std::string_view rest = trim(text);
    const auto value = take_number(rest);
    if (!value) throw InputError(fmt::format("'{}' is not a number, such as 2.5 or 20 GB/s", text));
    rest = trim(rest);
    if (rest.find_first_of(",._0123456789") == 0 && !rest.starts_with("1/")) {
        throw InputError(fmt::format(
            "'{}' is not a number; write it with a decimal point and no separators", text));
    }
    if (rest.empty()) return {*value, ""};
    Unit unit = parse_unit(rest);
    return {*value * unit.scale, std::move(unit.base)};
}

std::uint64_t parse_bytes(std::string_view text) {
    constexpr double most = 0x1p60;
    const Quantity size =
        trim(text).find_first_of("+.0123456789") == 0 ? parse_quantity(text) : Quantity();
    if ((size.unit != "B" && !size.unit.empty()) || size.value < 1 || size.value > most) {
        throw InputError(fmt::format(
            "'{}' is not a size; write one like 64kB, 1GB (10^9 bytes) or 1GiB (2^30)", text));
    }
    return static_cast<std::uint64_t>(std::llround(size.value));
}

std::string format_quantity(double value, std::string_view base_unit) {
    const Prefix prefix = prefix_for(std::abs(value), base_unit);
    const double scaled = value / prefix.scale;
    // A long row of digits would be hard to read before the 1 of "1/s".
    const double largest_plain = base_unit.starts_with("1/") ? 1e6 : 1e9;
    const bool long_but_plain = std::abs(scaled) >= 9999.5 && std::abs(scaled) < largest_plain;
    const std::string digits =
        long_but_plain ? fmt::format("{:.0f}", scaled) : fmt::format("{:.4g}", scaled);
    return base_unit.empty() ? digits : fmt::format("{} {}{}", digits, prefix.symbol, base_unit);
}

}  // namespace daisyflow
