// The start values of an ArithmeticLaunch's chains, and the results that the host expects.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "kernels/gpu/launch_arguments.h"

namespace daisyflow::gpu {

// Of one launch. Half precision holds whole numbers up to 2048, and a chain gains 1 in a round.
inline constexpr unsigned most_rounds = 1024;

// Sets the factor and the addends. Every step then moves a chain, through whole numbers only, so
// the result is exact whether or not the device fuses a multiply-add.
void choose_constants(ArithmeticLaunch& launch);

[[nodiscard]] std::vector<std::uint32_t> seeds_of(const ArithmeticLaunch& launch);

class ExpectedResults {
public:
    explicit ExpectedResults(const ArithmeticLaunch& launch);

    [[nodiscard]] bool allows(std::size_t work_item, std::uint32_t result) const {
        const std::uint32_t off = result - sums_[work_item % ArithmeticLaunch::seed_rows];
        return ((off + tolerance_) & mask_) <= 2 * tolerance_;
    }

private:
    std::array<std::uint32_t, ArithmeticLaunch::seed_rows> sums_{};
    std::uint32_t tolerance_ = 0;
    std::uint32_t mask_ = ~0U;
};

}  // namespace daisyflow::gpu
