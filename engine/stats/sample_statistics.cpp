#include "stats/sample_statistics.h"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>

namespace daisyflow {
namespace {

// The seconds that a case may spend on repetitions, so that hundreds of cases take only minutes.
constexpr double budget = 2;

// Fewer samples than this say too little about their own spread.
constexpr double least_samples = 5;
constexpr double most_samples = 100;

// The median is stable if its 95% interval is within this share of it on either side.
constexpr double stable_within = 0.02;

bool is_stable(const std::vector<double>& samples) {
    // 1.96 standard errors, and a median's is sqrt(pi / 2) times a mean's.
    constexpr double interval_factor = 1.96 * 1.2533;
    const auto count = static_cast<double>(samples.size());
    return count >= least_samples &&
           interval_factor * relative_spread(samples) / std::sqrt(count) <= stable_within;
}

}  // namespace

double median(std::vector<double> samples) {
    std::sort(samples.begin(), samples.end());
    const std::size_t half = samples.size() / 2;
    return samples.size() % 2 == 1 ? samples.at(half)
                                   : samples.at(half - 1) / 2 + samples[half] / 2;
}

double relative_spread(const std::vector<double>& samples) {
    constexpr double to_standard_deviation = 1.4826;
    const double middle = median(samples);
    std::vector<double> deviations;
    deviations.reserve(samples.size());
    for (const double sample : samples) deviations.push_back(std::abs(sample - middle));
    const double spread = to_standard_deviation * median(deviations);
    return spread == 0 ? 0 : spread / std::abs(middle);
}

double t_quantile(double probability, double degrees_of_freedom) {
    using Policy = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
    const boost::math::students_t_distribution<double, Policy> distribution(degrees_of_freedom);
    return boost::math::quantile(boost::math::complement(distribution, probability));
}

bool needs_another_sample(const std::vector<double>& samples, int measurements, double elapsed,
                          double time_left) {
    const auto count = static_cast<double>(samples.size());
    if (measurements > 0 || samples.empty()) return count < std::max(measurements, 1);
    // A repetition that nobody asked for must not be what runs into the timeout.
    constexpr double safety_factor = 3;
    const double next = elapsed / count;
    return count < most_samples && elapsed + next <= budget && safety_factor * next < time_left &&
           !is_stable(samples);
}

}  // namespace daisyflow
