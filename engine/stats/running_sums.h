// The sums from which a mean and a variance follow.
#pragma once

#include <algorithm>

namespace daisyflow {

struct RunningSums {
    double count = 0;
    double sum = 0;
    double squares = 0;

    [[nodiscard]] RunningSums with(double value) const {
        return {count + 1, sum + value, squares + value * value};
    }
    [[nodiscard]] RunningSums without(const RunningSums& part) const {
        return {count - part.count, sum - part.sum, squares - part.squares};
    }
    [[nodiscard]] double mean() const { return sum / count; }

    // The sum of squares around the mean.
    [[nodiscard]] double residual() const {
        return count < 2 ? 0 : std::max(0.0, squares - sum * mean());
    }
};

}  // namespace daisyflow
