// Statistics of a case's samples, and when there are enough of them.
#pragma once

#include <algorithm>
#include <vector>

namespace daisyflow {

// The sums from which a mean and a variance follow.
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

// These need at least one sample.
[[nodiscard]] double median(std::vector<double> samples);

// The median absolute deviation, scaled to match a normal distribution's standard deviation, as a
// share of the median. Unlike a standard deviation it ignores a stray slow repetition.
[[nodiscard]] double relative_spread(const std::vector<double>& samples);

// The value that Student's t exceeds with this probability. `degrees_of_freedom` is at least 1, and
// need not be whole.
[[nodiscard]] double t_quantile(double probability, double degrees_of_freedom);

// Whether to measure once more. With `measurements` of 0 that is until the median is stable, or
// another repetition would not fit in a small budget. `elapsed` covers the measured repetitions
// and `time_left` runs to the case's timeout.
[[nodiscard]] bool needs_another_sample(const std::vector<double>& samples, int measurements,
                                        double elapsed, double time_left);

}  // namespace daisyflow
