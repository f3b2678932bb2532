#include "kernels/numerics/exact_arithmetic.h"

#include <algorithm>
#include <bit>
#include <climits>
#include <cmath>
#include <cstdint>
#include <vector>

namespace daisyflow::numerics {
namespace {

constexpr int digit_bits = 32;
constexpr std::int64_t digit_mask = 0xffff'ffff;

// Leaves every digit within its bits, and gives what is carried out: -1 for a negative number.
std::int64_t propagate_carries(std::vector<std::int64_t>& digits) {
    std::int64_t carry = 0;
    for (std::int64_t& digit : digits) {
        digit += carry;
        carry = digit >> digit_bits;
        digit &= digit_mask;
    }
    return carry;
}

// For terms that lie too far apart for one integer. `scale` is the least of their scales.
Term long_sum(std::span<const Term> terms, int scale, int leading) {
    std::vector<std::int64_t> digits((leading - scale) / digit_bits + 3);
    for (const Term& term : terms) {
        const int offset = term.scale - scale;
        std::size_t at = offset / digit_bits;
        for (__uint128_t rest = term.magnitude; rest != 0; rest >>= digit_bits, ++at) {
            const std::int64_t part = static_cast<std::int64_t>(rest & digit_mask)
                                      << (offset % digit_bits);
            const int sign = term.negative ? -1 : 1;
            digits[at] += sign * (part & digit_mask);
            digits[at + 1] += sign * (part >> digit_bits);
        }
    }
    Term sum{.negative = propagate_carries(digits) < 0};
    if (sum.negative) {
        for (std::int64_t& digit : digits) digit = -digit;
        propagate_carries(digits);
    }
    while (!digits.empty() && (sum.magnitude >> (127 - digit_bits)) == 0) {
        sum.magnitude = sum.magnitude << digit_bits | static_cast<std::uint64_t>(digits.back());
        digits.pop_back();
    }
    if (std::ranges::any_of(digits, [](std::int64_t digit) { return digit != 0; }))
        sum.magnitude |= 1;
    sum.scale = scale + digit_bits * static_cast<int>(digits.size());
    return sum;
}

}  // namespace

Term Term::of(double value) {
    const auto bits = std::bit_cast<std::uint64_t>(value);
    Term term{.negative = std::signbit(value)};
    if (!std::isfinite(value)) term.special = value;
    if (!std::isfinite(value) || value == 0) return term;
    constexpr std::uint64_t one = std::uint64_t{1} << 52;
    const auto field = static_cast<int>(bits >> 52 & 0x7ff);
    const std::uint64_t significand = (bits & (one - 1)) | (field == 0 ? 0 : one);
    const int zeros = std::countr_zero(significand);
    term.magnitude = significand >> zeros;
    term.scale = std::max(field, 1) - 1075 + zeros;
    term.exponent = term.leading();
    return term;
}

double Term::value() const {
    if (special != 0) return special;
    const double size = std::ldexp(static_cast<double>(magnitude), scale);
    return negative ? -size : size;
}

int Term::leading() const {
    const auto high = static_cast<std::uint64_t>(magnitude >> 64);
    return scale + (high != 0 ? 127 - std::countl_zero(high)
                              : 63 - std::countl_zero(static_cast<std::uint64_t>(magnitude)));
}

Term Term::rounded(int place, Rounding rounding) const {
    if (place <= scale || magnitude == 0) return *this;
    // Magnitudes are below 2^127, so a longer shift leaves the same: nothing, and less than half.
    const int shift = std::min(place - scale, 128);
    const __uint128_t half = __uint128_t{1} << (shift - 1);
    const __uint128_t lost = magnitude & (half + (half - 1));
    Term result = *this;
    result.magnitude = magnitude >> (shift - 1) >> 1;
    result.scale = place;
    if (lost == 0) return result;
    bool grows = false;
    switch (rounding) {
        case Rounding::toward_zero:
            break;
        case Rounding::nearest_even:
            grows = lost > half || (lost == half && (result.magnitude & 1) != 0);
            break;
        case Rounding::nearest_away:
            grows = lost >= half;
            break;
        case Rounding::down:
            grows = negative;
            break;
        case Rounding::up:
            grows = !negative;
            break;
        case Rounding::sticky:
            result.magnitude <<= 1;
            --result.scale;
            grows = true;
    }
    if (grows) ++result.magnitude;
    return result;
}

Term exact_sum(std::span<const Term> terms) {
    int scale = INT_MAX;
    int leading = INT_MIN;
    for (const Term& term : terms) {
        if (term.magnitude == 0) continue;
        scale = std::min(scale, term.scale);
        leading = std::max(leading, term.leading());
    }
    if (scale == INT_MAX) return {};
    return leading - scale < 100 ? aligned_sum(terms, scale, Rounding::toward_zero)
                                 : long_sum(terms, scale, leading);
}

Term aligned_sum(std::span<const Term> terms, int place, Rounding rounding) {
    const int scale = place - 1;  // room for a sticky bit
    __int128_t sum = 0;
    for (const Term& term : terms) {
        if (term.magnitude == 0) continue;
        const Term aligned = term.rounded(place, rounding);
        const auto size = static_cast<__int128_t>(aligned.magnitude << (aligned.scale - scale));
        sum += term.negative ? -size : size;
    }
    return {.magnitude = static_cast<__uint128_t>(sum < 0 ? -sum : sum),
            .scale = scale,
            .negative = sum < 0};
}

}  // namespace daisyflow::numerics
