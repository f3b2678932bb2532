// The integer arithmetic under the model: exact products and sums, and rounding to any place.
#pragma once

#include <span>

namespace daisyflow::numerics {

enum class Rounding {
    toward_zero,
    nearest_even,
    nearest_away,
    down,
    up,
    sticky,  // toward zero, and one further bit says whether anything was lost
};

// ±magnitude × 2^scale, which is wide enough for a product of two doubles.
struct Term {
    __uint128_t magnitude = 0;
    int scale = 0;
    int exponent = 0;  // what an adder aligns it by, which need not be its leading bit
    bool negative = false;
    double special = 0;  // an infinity or NaN, whose magnitude is 0

    [[nodiscard]] static Term of(double value);

    // Exact for at most 53 bits within the range of doubles.
    [[nodiscard]] double value() const;

    // The exponent of the leading bit; not for a magnitude of 0.
    [[nodiscard]] int leading() const;

    // To a multiple of 2^place.
    [[nodiscard]] Term rounded(int place, Rounding rounding) const;
};

// Of finite terms. It has over 90 right bits and a sticky one, so it rounds as the true sum does.
[[nodiscard]] Term exact_sum(std::span<const Term> terms);

// Of finite terms, each rounded to a multiple of 2^place first and then below 2^(place + 100).
[[nodiscard]] Term aligned_sum(std::span<const Term> terms, int place, Rounding rounding);

}  // namespace daisyflow::numerics
