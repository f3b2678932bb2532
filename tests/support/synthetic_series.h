// Seeded series around 100, as a nightly run would measure them.
#pragma once

#include <cmath>
#include <random>
#include <vector>

namespace daisyflow::test {

struct Nights {
    double noise = 0.01;
    double correlation = 0.3;  // between one night and the next
    double spikes = 0.02;      // the share of nights that are 10 to 30% higher
    double other_level = 0;    // the share that lie 10% higher, as on another node
    double grain = 0;          // of a clock that is too coarse
    std::mt19937_64 random{1};

    std::vector<double> take(std::size_t count) {
        std::normal_distribution<double> normal;
        std::uniform_real_distribution<double> uniform;
        std::vector<double> values;
        for (double state = normal(random); values.size() < count;) {
            state = correlation * state + std::sqrt(1 - correlation * correlation) * normal(random);
            double value = 1 + noise * state;
            if (uniform(random) < spikes) value *= 1.1 + 0.2 * uniform(random);
            if (uniform(random) < other_level) value *= 1.1;
            values.push_back(100 * (grain > 0 ? std::round(value / grain) * grain : value));
        }
        return values;
    }
};

}  // namespace daisyflow::test
