// The earlier points that a run's figure is judged by, so that the run is blamed only for what its
// own code has changed.
#pragma once

#include <string>
#include <vector>

#include "model/run_plan.h"
#include "regression/detection.h"

namespace daisyflow {

// In the context of a run whose commit was older than others of its branch.
inline constexpr const char* old_commit_key = "old_commit";

[[nodiscard]] bool runs_old_commit(const Plan& plan);

// How the commit of an earlier point stands to the run's own.
enum class CommitOrder { earlier, later, repeated };  // the last: an old commit that was run again

// By context.
[[nodiscard]] std::vector<CommitOrder> ancestry_in(const History& history, const Plan& plan);

class Baseline {
public:
    Baseline(const Plan& plan, const std::vector<CommitOrder>& ancestry,
             const std::vector<Point>& points);

    // Of the run's own commit and those before it. Detection::start refers to these.
    [[nodiscard]] const std::vector<Point>& past() const { return past_; }

    [[nodiscard]] Detection detect_change(double value, const DetectionCriteria& criteria) const;

private:
    [[nodiscard]] Detection detect_against_later_commits(double value,
                                                         const DetectionCriteria& criteria) const;
    [[nodiscard]] Detection detect_for_other_code(double value,
                                                  const DetectionCriteria& criteria) const;

    const Plan& plan_;
    std::vector<Point> past_;
    std::vector<Point> later_;  // of commits that the run's code does not have
};

}  // namespace daisyflow
