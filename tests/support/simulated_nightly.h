// A nightly workflow on seeded noise, with its verdicts and repeated measurements.
#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <random>
#include <vector>

#include "regression/detection.h"

namespace daisyflow::test {

// Judges one night of a figure and adds it to the series. True for a confirmed regression.
inline bool run_night(std::vector<Point>& past, const std::function<double()>& measure,
                      const DetectionCriteria& criteria) {
    const double value = measure();
    const Detection first = detect_change(past, value, criteria);
    ChangeKind finding = first.found.finding;
    for (std::size_t i = 0; i < first.repeats && finding == ChangeKind::regressed; ++i) {
        const double again = measure();
        if (!agrees(first, detect_change(past, again, criteria), again))
            finding = ChangeKind::inconclusive;
    }
    past.push_back({value, finding});
    return finding == ChangeKind::regressed;
}

struct Noise {
    double of_night = 0.03;     // shared by the night's measurements
    double of_measurement = 0;  // each one's own
    double correlation = 0;     // between one night and the next
    double spikes = 0;          // the share of measurements that are 20 to 60% higher

    [[nodiscard]] double deviation() const { return std::hypot(of_night, of_measurement); }
};

// For the next night of a workflow with these figures.
inline DetectionCriteria criteria_of(const std::vector<Series>& figures) {
    return {.better = Better::lower,
            .figures = figures.size(),
            .correlation = mean_correlation(figures)};
}

class SimulatedWorkflow {
public:
    SimulatedWorkflow(Noise noise, std::size_t figures, std::mt19937_64& random)
        : noise_(noise),
          random_(random),
          figures_(figures, {.is_watched = true}),
          alarms_(figures) {
        while (nights_.size() < figures) nights_.push_back(normal());
    }

    // Whether each figure has a confirmed regression. The first `changed` are worse by `change`.
    const std::vector<bool>& run(std::size_t changed = 0, double change = 0) {
        const DetectionCriteria criteria = criteria_of(figures_);
        const double kept = noise_.correlation;
        for (std::size_t i = 0; i < figures_.size(); ++i) {
            nights_[i] = kept * nights_[i] + std::sqrt(1 - kept * kept) * normal();
            const double level = 1 + (i < changed ? change : 0) + noise_.of_night * nights_[i];
            const auto measure = [&] {
                const double spike = uniform() < noise_.spikes ? 1.2 + 0.4 * uniform() : 1;
                return 100 * spike * (level + noise_.of_measurement * normal());
            };
            alarms_[i] = run_night(figures_[i].points, measure, criteria);
        }
        return alarms_;
    }

private:
    double normal() { return std::normal_distribution<double>()(random_); }
    double uniform() { return std::uniform_real_distribution<double>()(random_); }

    Noise noise_;
    std::mt19937_64& random_;
    std::vector<Series> figures_;
    std::vector<bool> alarms_;
    std::vector<double> nights_;  // each figure's noise of the last night
};

// Of `workflows` that each run for 100 nights from an empty history: the nights with a confirmed
// regression, in 1,000.
inline double false_alarm_rate(Noise noise, std::size_t figures, int workflows) {
    std::mt19937_64 random(16);
    double alarms = 0;
    for (int i = 0; i < workflows; ++i) {
        SimulatedWorkflow workflow(noise, figures, random);
        for (int night = 0; night < 100; ++night)
            alarms += std::ranges::count(workflow.run(), true) > 0 ? 1 : 0;
    }
    return 10 * alarms / workflows;
}

// The percentage of steps of twice the noise that are confirmed within ten nights. A tenth of a
// workflow's figures have one.
inline double share_found(Noise noise, std::size_t figures, int history, int workflows) {
    std::mt19937_64 random(17);
    const std::size_t changed = std::max<std::size_t>(1, figures / 10);
    double found = 0;
    for (int i = 0; i < workflows; ++i) {
        SimulatedWorkflow workflow(noise, figures, random);
        for (int night = 0; night < history; ++night) workflow.run();
        std::vector<bool> was_found(changed);
        for (int night = 0; night < 10; ++night) {
            const std::vector<bool>& alarms = workflow.run(changed, 2 * noise.deviation());
            for (std::size_t k = 0; k < changed; ++k) was_found[k] = was_found[k] || alarms[k];
        }
        found += static_cast<double>(std::ranges::count(was_found, true));
    }
    return 100 * found / static_cast<double>(changed) / workflows;
}

}  // namespace daisyflow::test
