// A nightly workflow on seeded noise, with its verdicts and repeated measurements.
#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <random>
#include <vector>

#include "analysis/verdict.h"

namespace daisyflow::test {

// Judges one night of a figure and adds it to the series. True for a confirmed regression.
inline bool run_night(std::vector<Point>& past, const std::function<double()>& measure,
                      std::size_t figures) {
    const Criteria criteria{.better = Better::lower, .figures = figures};
    const double value = measure();
    const Detection first = judge(past, value, criteria);
    Finding finding = first.found.finding;
    for (std::size_t i = 0; i < first.repeats && finding == Finding::regressed; ++i) {
        const double again = measure();
        if (!agrees(first, judge(past, again, criteria), again)) finding = Finding::inconclusive;
    }
    past.push_back({value, finding});
    return finding == Finding::regressed;
}

struct Noise {
    double of_night = 0.03;     // shared by the night's measurements
    double of_measurement = 0;  // each one's own
    double correlation = 0;     // between one night and the next
    double spikes = 0;          // the share of measurements that are 20 to 60% higher

    [[nodiscard]] double deviation() const { return std::hypot(of_night, of_measurement); }
};

class SimulatedFigure {
public:
    SimulatedFigure(Noise noise, std::size_t figures, std::mt19937_64& random)
        : noise_(noise), figures_(figures), random_(random), night_(normal()) {}

    // `change` is relative to the usual level.
    bool run(double change = 0) {
        const double kept = noise_.correlation;
        night_ = kept * night_ + std::sqrt(1 - kept * kept) * normal();
        const auto measure = [&] {
            const double spike = uniform() < noise_.spikes ? 1.2 + 0.4 * uniform() : 1;
            return 100 * spike *
                   (1 + change + noise_.of_night * night_ + noise_.of_measurement * normal());
        };
        return run_night(past_, measure, figures_);
    }

private:
    double normal() { return std::normal_distribution<double>()(random_); }
    double uniform() { return std::uniform_real_distribution<double>()(random_); }

    Noise noise_;
    std::size_t figures_;
    std::mt19937_64& random_;
    double night_;
    std::vector<Point> past_;
};

// Of `workflows` that each run for 100 nights from an empty history: the nights with a confirmed
// regression, in 1,000.
inline double false_alarm_rate(Noise noise, std::size_t figures, int workflows) {
    std::mt19937_64 random(16);
    double alarms = 0;
    for (int workflow = 0; workflow < workflows; ++workflow) {
        std::vector<bool> has_alarm(100);
        for (std::size_t i = 0; i < figures; ++i) {
            SimulatedFigure figure(noise, figures, random);
            for (auto&& night : has_alarm) night = figure.run() || night;
        }
        alarms += static_cast<double>(std::ranges::count(has_alarm, true));
    }
    return 10 * alarms / workflows;
}

// The percentage of steps of twice the noise that are confirmed within `nights`.
inline double share_found(Noise noise, std::size_t figures, int history, int nights, int steps) {
    std::mt19937_64 random(17);
    int found = 0;
    for (int step = 0; step < steps; ++step) {
        SimulatedFigure figure(noise, figures, random);
        for (int night = 0; night < history; ++night) figure.run();
        int night = 0;
        while (night < nights && !figure.run(2 * noise.deviation())) ++night;
        found += night < nights ? 1 : 0;
    }
    return 100.0 * found / steps;
}

}  // namespace daisyflow::test
