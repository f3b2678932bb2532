// Estimates the noise of a series that may have steps and spikes, and removes its spikes.
#pragma once

#include <cstddef>
#include <vector>

namespace daisyflow {

struct SeriesNoise {
    double deviation;
    double correlation;  // of neighbours

    [[nodiscard]] double variance_of_mean(std::size_t values) const;
};

// It needs at least two values. The deviation is never below `floor`.
[[nodiscard]] SeriesNoise noise_of(const std::vector<double>& values, double floor);

// If the values flicker between neighbouring ticks of a coarse clock, gives half a tick, else 0.
[[nodiscard]] double rounding_noise(const std::vector<double>& values);

// Replaces each value that lies far from all values around it by its neighbour.
[[nodiscard]] std::vector<double> without_lone_spikes(const std::vector<double>& values,
                                                      double deviation);

// Also replaces spikes that come in pairs, by the median of the five values around them.
[[nodiscard]] std::vector<double> without_spikes(const std::vector<double>& values,
                                                 double deviation);

}  // namespace daisyflow
