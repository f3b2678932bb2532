// Chooses the earlier points that a figure is compared with, so that a run is blamed only for what
// its own code has changed.
#pragma once

#include <string>
#include <vector>

#include "model/run_plan.h"
#include "regression/detection.h"

namespace daisyflow {

// A point's context has this key if its commit was older than others in its branch's history.
inline constexpr const char* old_commit_key = "old_commit";

// A point's context lists under this key the metrics that looked worse, but were back at their
// baseline when the case was measured again.
inline constexpr const char* spikes_key = "spikes";

// Where the commit of a point lies, as seen from the commit of the run that is being judged.
enum class CommitOrder { earlier, later, old_commit_run_again };

// Gives one for each of the history's contexts.
[[nodiscard]] std::vector<CommitOrder> commit_orders(const History& history, const Plan& plan);

class Baseline {
public:
    Baseline(const Plan& plan, const History& history, const std::vector<CommitOrder>& orders,
             std::string metric, const std::vector<Point>& points,
             const DetectionCriteria& criteria);

    // The points of the run's own commit and of earlier ones. Detection::start refers to these.
    [[nodiscard]] const std::vector<Point>& past() const { return past_; }

    [[nodiscard]] Detection judge(double value) const;

private:
    [[nodiscard]] bool is_spike(const Point& point) const;
    [[nodiscard]] Detection judge_next_run(double value) const;
    [[nodiscard]] Detection judge_other_code(double value) const;
    [[nodiscard]] Detection judge_by_later_commits(double value) const;

    const Plan& plan_;
    const History& history_;
    std::string metric_;
    DetectionCriteria criteria_;
    std::vector<Point> past_;
    std::vector<Point> later_;  // of commits that the run's code does not contain

    // The later points and then the past ones, which start a level of their own. So the later ones
    // add to the estimate of the noise, and are the baseline only if there are no others.
    PastLevels levels_;
};

}  // namespace daisyflow
