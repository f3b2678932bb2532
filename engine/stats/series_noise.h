// The noise of a series that may have steps and spikes, and the series without its spikes.
#pragma once

#include <cstddef>
#include <vector>

namespace daisyflow {

struct SeriesNoise {
    double deviation;
    double correlation;  // of neighbours

    [[nodiscard]] double variance_of_mean(std::size_t values) const;
};

// Of at least two values. The deviation is never below `floor`.
[[nodiscard]] SeriesNoise noise_of(const std::vector<double>& values, double floor);

// Half the step of a clock that is too coarse for the noise, which shows as flickering between
// neighbouring values; else 0.
[[nodiscard]] double rounding_noise(const std::vector<double>& values);

// A value that stands out from all around it says nothing of the level, so its neighbour takes its
// place.
[[nodiscard]] std::vector<double> without_lone_spikes(const std::vector<double>& values,
                                                      double deviation);

// Spikes that come in pairs give way to the median of five.
[[nodiscard]] std::vector<double> without_spikes(const std::vector<double>& values,
                                                 double deviation);

}  // namespace daisyflow
