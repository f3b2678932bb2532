// Numbers, sizes and quantities as people write them, and back. The parsers throw InputError.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace daisyflow {

// A finite decimal number and nothing else, whatever the locale.
[[nodiscard]] std::optional<double> parse_number(std::string_view text);

// A whole number from `least` to `most`, always decimal: 010 is ten.
[[nodiscard]] std::int64_t parse_count(std::string_view text, std::int64_t least,
                                       std::int64_t most);

// "GB/s" is {1e9, "B/s"}. A unit that is not ours, such as "ns/day", is its own base.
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

// Four significant digits under the prefix that suits: "24.86 GB/s".
[[nodiscard]] std::string format_quantity(double value, std::string_view base_unit);

}  // namespace daisyflow
