#include "kernels/gpu/arithmetic_expected_results.h"

#include <bit>
#include <cstring>

#include "kernels/gpu/test_data_pattern.h"

namespace daisyflow::gpu {
namespace {

using Words = std::vector<std::uint32_t>;

// The x for which 2^-x is x, and how many units in the last place a device may be off it.
constexpr float fixed_point = 0.6411857445F;
constexpr std::uint32_t transcendental_error = 1024;

bool is_integer(const ArithmeticLaunch& launch) {
    return launch.instruction == Instruction::mul32 || launch.instruction == Instruction::mul24;
}

std::size_t words_in_row(const ArithmeticLaunch& launch) {
    return std::size_t{launch.chains} * launch.vector_bytes / sizeof(std::uint32_t);
}

// Of a whole number from 1 to 2048.
std::uint16_t half_bits(float value) {
    constexpr std::uint32_t bias_difference = (127U - 15U) << 23U;
    return static_cast<std::uint16_t>((std::bit_cast<std::uint32_t>(value) - bias_difference) >>
                                      13U);
}

Words floats_after(const ArithmeticLaunch& launch, unsigned rounds) {
    Words words(ArithmeticLaunch::seed_rows * words_in_row(launch));
    const std::size_t size = bytes_of(launch.precision);
    auto* const bytes = reinterpret_cast<char*>(words.data());
    for (std::size_t i = 0; i < words.size() * sizeof(std::uint32_t) / size; ++i) {
        const auto sp = static_cast<float>(1 + scrambled(i) % 100 + rounds);
        const double dp = sp;
        const std::uint16_t half = half_bits(sp);
        if (launch.precision == Precision::dp) std::memcpy(bytes + i * size, &dp, size);
        if (launch.precision == Precision::sp) std::memcpy(bytes + i * size, &sp, size);
        if (launch.precision == Precision::half) std::memcpy(bytes + i * size, &half, size);
    }
    return words;
}

std::uint32_t power(std::uint32_t base, std::uint32_t exponent) {
    std::uint32_t result = 1;
    for (; exponent != 0; exponent >>= 1U, base *= base) {
        if ((exponent & 1U) != 0) result *= base;
    }
    return result;
}

// A step is x *= y, y *= x, so both stay products of powers of the seeds, with Fibonacci numbers
// for exponents. The seeds are odd, so the exponents may wrap around, and no bit ever dies out.
Words integers_after(const ArithmeticLaunch& launch, unsigned rounds) {
    std::array<std::uint32_t, 2> of_x{1, 0};
    std::array<std::uint32_t, 2> of_y{0, 1};
    for (unsigned step = 0; step < rounds * ArithmeticLaunch::steps_per_round; ++step) {
        of_x = {of_x[0] + of_y[0], of_x[1] + of_y[1]};
        of_y = {of_x[0] + of_y[0], of_x[1] + of_y[1]};
    }
    const auto seed = [](std::size_t i) {
        return static_cast<std::uint32_t>(scrambled(i) >> 40U) | 1U;
    };
    const std::size_t lanes = launch.vector_bytes / sizeof(std::uint32_t);
    Words words(ArithmeticLaunch::seed_rows * words_in_row(launch));
    for (std::size_t pair = 0; pair < words.size(); pair += 2 * lanes) {
        for (std::size_t x = pair, y = pair + lanes; x < pair + lanes; ++x, ++y) {
            words[x] = power(seed(x), of_x[0]) * power(seed(y), of_x[1]);
            words[y] = power(seed(x), of_y[0]) * power(seed(y), of_y[1]);
        }
    }
    return words;
}

Words chains_after(const ArithmeticLaunch& launch, unsigned rounds) {
    return is_integer(launch) ? integers_after(launch, rounds) : floats_after(launch, rounds);
}

}  // namespace

void choose_constants(ArithmeticLaunch& launch) {
    // Two steps gain 2, and the last one takes back all but 1 of a round's gain.
    launch.factor = -1;
    launch.even = launch.instruction == Instruction::fma ? -1 : 1;
    launch.odd = 1;
    launch.last = 2 - static_cast<float>(ArithmeticLaunch::steps_per_round);
}

Words seeds_of(const ArithmeticLaunch& launch) {
    return chains_after(launch, 0);
}

ExpectedResults::ExpectedResults(const ArithmeticLaunch& launch) {
    if (launch.instruction == Instruction::transcendental) {
        const auto terms = static_cast<std::uint32_t>(words_in_row(launch) * launch.rounds);
        sums_.fill(terms * std::bit_cast<std::uint32_t>(fixed_point));
        tolerance_ = terms * transcendental_error;
        return;
    }
    // A device may or may not look at the upper 8 bits of a 24-bit multiply's operands.
    if (launch.instruction == Instruction::mul24) mask_ = 0xffffff;
    const Words words = chains_after(launch, launch.rounds);
    for (std::size_t i = 0; i < words.size(); ++i) sums_.at(i / words_in_row(launch)) += words[i];
}

}  // namespace daisyflow::gpu
