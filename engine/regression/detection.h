// Whether a new figure differs from its series, by Student's t-test on the values of whole runs.
//
// The new value is tested against the normal values before it. So is the step that fits the series
// best, which finds a change that no single run could prove. The chance of a false alarm is shared
// among these tests and among the run's figures (Bonferroni's correction).
#pragma once

#include <cstddef>
#include <vector>

#include "model/run_history.h"

namespace daisyflow {

inline constexpr double default_threshold = 0.02;

struct DetectionCriteria {
    Better better = Better::unknown;
    double threshold = default_threshold;  // the smallest relative change that counts
    std::size_t figures = 1;               // how many of the run's can raise an alarm
    double correlation = 0;  // between neighbouring runs, as the run's figures show it together
};

struct Detection {
    MetricChange found;  // all but what is known only of the run

    double level = 0;  // the value, or the mean of the runs that have changed with it

    // The first point of the past that had the change; one past the last if none had.
    std::size_t start = 0;

    // How often the case has to be measured again, with the same outcome, for this to stand.
    std::size_t repeats = 0;

    // Whether the value is nearer to `level` than to the baseline.
    [[nodiscard]] bool is_like(double value) const;
};

// The mean correlation between neighbouring runs. A machine's state outlasts a night, and one short
// series says too little about that for the strict test that each of many figures gets.
[[nodiscard]] double mean_correlation(const std::vector<Series>& series);

// `value` is the next of the series.
[[nodiscard]] Detection detect_change(const std::vector<Point>& past, double value,
                                      const DetectionCriteria& criteria);

// `value` is of other code, such as a pull request's, so no earlier point shares its change.
[[nodiscard]] Detection detect_change_alone(const std::vector<Point>& past, double value,
                                            const DetectionCriteria& criteria);

// Against one earlier value, with the spread of `past`.
[[nodiscard]] Detection detect_change_between(std::vector<Point> past, double earlier, double value,
                                              const DetectionCriteria& criteria);

// Whether `value`, measured again and judged as `repeat`, shows what the first measurement did.
[[nodiscard]] bool agrees(const Detection& first, const Detection& repeat, double value);

}  // namespace daisyflow
