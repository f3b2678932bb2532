// Splits a series into its latest values and the normal values before them, which are the two
// samples of a t-test, and finds the split at which they differ most.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "regression/baseline_levels.h"
#include "stats/sample_statistics.h"

namespace daisyflow {

struct Step {
    std::size_t start = 0;  // the first point after the step; one past the last for the new value
    std::size_t runs_before = 0;
    std::size_t runs_after = 1;
    double before = 0;  // the two means
    double after = 0;
    double deviation = 0;  // between runs, pooled
    double degrees_of_freedom = 0;
    double correlation = 0;  // between neighbouring runs

    // The standard error of `after - before`.
    [[nodiscard]] double error() const;
};

class StepSearch {
public:
    StepSearch(const PastLevels& past, double latest);

    // The step that consists of the new value alone. There is none without an earlier normal value.
    [[nodiscard]] std::optional<Step> latest_alone() const;

    // Of the steps that have lasted until the new value, the one with the largest t.
    [[nodiscard]] std::optional<Step> strongest(double least_correlation) const;

    // The correlation of neighbouring normal values, unless they are too few or all the same.
    [[nodiscard]] std::optional<double> correlation() const;

    // Whether a straight line fits the level's values better than the step does.
    [[nodiscard]] bool is_gradual(const Step& step) const;

private:
    [[nodiscard]] double scaled(double value) const { return value / scale_ - origin_; }
    [[nodiscard]] Step step_at(std::size_t place) const;
    [[nodiscard]] std::optional<double> correlation_before(std::size_t place) const;
    void pool_earlier_variance(const std::vector<Level>& levels);

    Level level_;  // the last one, without single spikes and with the new value

    // Values are scaled and moved, so that sums of squares neither overflow nor cancel.
    double scale_ = 0;
    double origin_ = 0;
    std::vector<RunningSums> all_;  // of the values before each place
    std::vector<RunningSums> normal_;

    // The variance that is borrowed from earlier levels, relative to their means.
    double pooled_squares_ = 0;
    double pooled_degrees_of_freedom_ = 0;
};

}  // namespace daisyflow
