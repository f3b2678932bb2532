// Statistics of a case's samples, and when there are enough of them.
#pragma once

#include <vector>

namespace daisyflow {

// These need at least one sample.
[[nodiscard]] double median(std::vector<double> samples);

// The median absolute deviation, scaled to match a normal distribution's standard deviation, as a
// share of the median. Unlike a standard deviation it ignores a stray slow repetition.
[[nodiscard]] double relative_spread(const std::vector<double>& samples);

// Whether to measure once more. With `measurements` of 0 that is until the median is stable, or
// another repetition would not fit in a small budget. `elapsed` covers the measured repetitions
// and `time_left` runs to the case's timeout.
[[nodiscard]] bool needs_another_sample(const std::vector<double>& samples, int measurements,
                                        double elapsed, double time_left);

}  // namespace daisyflow
