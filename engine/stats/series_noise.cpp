#include "stats/series_noise.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "stats/sample_statistics.h"

namespace daisyflow {
namespace {

using Values = std::vector<double>;

// A spike differs from its neighbours by more than this many standard deviations.
constexpr double lone_spike_limit = 3;
constexpr double spike_limit = 4;

// The standard deviation of the differences at this lag, without those that steps and spikes cause.
// Those are told by a first estimate from a quantile of the differences' sizes. `normal_quantile`
// is the same quantile for standard normal differences.
double spread_of_differences(const Values& values, std::size_t lag, double quantile,
                             double normal_quantile) {
    Values sizes;
    for (std::size_t i = lag; i < values.size(); ++i)
        sizes.push_back(std::abs(values[i] - values[i - lag]));
    const auto high = sizes.begin() +
                      static_cast<std::ptrdiff_t>(quantile * static_cast<double>(sizes.size() - 1));
    std::nth_element(sizes.begin(), high, sizes.end());
    const double limit = 2.8 * *high / normal_quantile;
    double squares = 0;
    double count = 0;
    for (const double size : sizes) {
        squares += size <= limit ? size * size : 0;
        count += size <= limit ? 1 : 0;
    }
    return std::sqrt(squares / count);
}

}  // namespace

double SeriesNoise::variance_of_mean(std::size_t values) const {
    const auto n = static_cast<double>(values);
    const double r = correlation;
    const double remainder = values > 30 ? 0 : std::pow(r, n);
    return deviation * deviation *
           ((1 + r) / (1 - r) - 2 * r * (1 - remainder) / (n * (1 - r) * (1 - r))) / n;
}

// A machine's state can last for several nights, so a short series is assumed to be correlated.
SeriesNoise noise_of(const Values& values, double floor) {
    constexpr double usual_correlation = 0.25;
    constexpr double prior_weight = 60;  // in values
    constexpr std::size_t far = 4;
    // With a high quantile, a series that keeps jumping between two levels counts as noisy. At the
    // longer lag each step spoils several differences, so the median is needed there.
    const double near_spread = spread_of_differences(values, 1, 0.8, 1.2816);
    const double far_spread =
        values.size() > 6 * far ? spread_of_differences(values, far, 0.5, 0.6745) : 0;
    double correlation = usual_correlation;
    if (far_spread > 0) {
        const auto n = static_cast<double>(values.size());
        const double seen = std::max(0.0, 1 - std::pow(near_spread / far_spread, 2));
        correlation =
            std::min(0.85, (n * seen + prior_weight * usual_correlation) / (n + prior_weight));
    }
    return {std::max(floor, near_spread / std::sqrt(2 * (1 - correlation))), correlation};
}

double rounding_noise(const Values& values) {
    double grain = INFINITY;
    for (std::size_t i = 1; i < values.size(); ++i) {
        if (values[i] != values[i - 1])
            grain = std::min(grain, std::abs(values[i] - values[i - 1]));
    }
    int flickers = 0;
    for (std::size_t i = 2; i < values.size(); ++i)
        flickers += values[i] == values[i - 2] && values[i] != values[i - 1] &&
                            std::abs(values[i] - values[i - 1]) < 1.5 * grain
                        ? 1
                        : 0;
    return flickers >= 2 ? grain / 2 : 0;
}

Values without_lone_spikes(const Values& values, double deviation) {
    constexpr std::size_t reach = 3;
    Values clean = values;
    for (std::size_t i = 0; i < values.size(); ++i) {
        double least = INFINITY;
        double most = -least;
        for (std::size_t j = i - std::min(i, reach); j <= i + reach && j < values.size(); ++j) {
            if (j == i) continue;
            least = std::min(least, values[j]);
            most = std::max(most, values[j]);
        }
        if (std::max(values[i] - most, least - values[i]) > lone_spike_limit * deviation)
            clean[i] = values[i + 1 < values.size() ? i + 1 : i - 1];
    }
    return clean;
}

Values without_spikes(const Values& values, double deviation) {
    Values clean = values;
    for (std::size_t i = 0; i < values.size(); ++i) {
        const std::span window(
            values.begin() + static_cast<std::ptrdiff_t>(i - std::min<std::size_t>(i, 2)),
            values.begin() + static_cast<std::ptrdiff_t>(std::min(i + 3, values.size())));
        const auto is_far = [&](double other) {
            return std::abs(values[i] - other) > spike_limit * deviation;
        };
        if (std::ranges::none_of(window, is_far)) continue;
        if (const double around = median({window.begin(), window.end()}); is_far(around))
            clean[i] = around;
    }
    return clean;
}

}  // namespace daisyflow
