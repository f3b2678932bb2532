// Parses and formats numbers, sizes and quantities with units. The parsers throw InputError.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace daisyflow {

// Accepts only a finite decimal number, independently of the locale.
[[nodiscard]] std::optional<double> parse_number(std::string_view text);

// Accepts a whole number from `least` to `most`. It is always decimal, so 010 is ten.
[[nodiscard]] std::int64_t parse_count(std::string_view text, std::int64_t least,
                                       std::int64_t most);

// "GB/s" is {1e9, "B/s"}. An unknown unit, such as "ns/day", is its own base unit.
struct Unit {
    double scale = 1;
    std::string base;
};
[[nodiscard]] Unit parse_unit(std::string_view text);

// "20 GB/s" is {2e10, "B/s"}; a bare number has an empty unit.
struct Quantity {
    double value = 0;
    std::string unit;
};
[[nodiscard]] Quantity parse_quantity(std::string_view text);

// "1GB" is 10^9 and "1GiB" is 2^30; a bare number is bytes.
[[nodiscard]] std::uint64_t parse_bytes(std::string_view text);

// Formats four significant digits with a suitable prefix: "24.86 GB/s".
[[nodiscard]] std::string format_quantity(double value, std::string_view base_unit);

}  // namespace daisyflow
