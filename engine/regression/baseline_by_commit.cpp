#include "regression/baseline_by_commit.h"

#include <fmt/core.h>

#include <unordered_set>

namespace daisyflow {
namespace {

bool looks_worse(const MetricChange& found) {
    return found.finding == ChangeKind::regressed || found.is_suspect;
}

// Whether the point has some of the change that was found.
bool shares_change(const Point& point, const Detection& detection) {
    return detection.is_like(point.value) ||
           (point.finding == ChangeKind::regressed && !point.is_accepted);
}

void leave_open(Detection& detection, std::string reason) {
    detection.found.finding = ChangeKind::inconclusive;
    detection.found.is_suspect = true;
    detection.found.reason = std::move(reason);
    detection.repeats = 1;
}

}  // namespace

bool runs_old_commit(const Plan& plan) {
    return plan.against.empty() && !plan.later_commits.empty();
}

std::vector<CommitOrder> ancestry_in(const History& history, const Plan& plan) {
    const std::unordered_set<std::string> later(plan.later_commits.begin(),
                                                plan.later_commits.end());
    std::vector<CommitOrder> ancestry;
    for (const Pairs& context : history.contexts) {
        const std::string commit = value_in(context, "commit");
        if (commit != value_in(plan.checkout, "commit") &&
            lookup(context, old_commit_key) != nullptr) {
            ancestry.push_back(CommitOrder::repeated);
        } else {
            ancestry.push_back(later.contains(commit) ? CommitOrder::later : CommitOrder::earlier);
        }
    }
    return ancestry;
}

Baseline::Baseline(const Plan& plan, const std::vector<CommitOrder>& ancestry,
                   const std::vector<Point>& points)
    : plan_(plan) {
    for (const Point& point : points) {
        if (ancestry[point.context] == CommitOrder::repeated && !point.is_accepted) continue;
        (ancestry[point.context] == CommitOrder::later ? later_ : past_).push_back(point);
    }
}

Detection Baseline::detect_change(double value, const DetectionCriteria& criteria) const {
    if (plan_.against.empty() && later_.empty())
        return daisyflow::detect_change(past_, value, criteria);
    Detection detection = past_.empty() ? detect_against_later_commits(value, criteria)
                                        : detect_for_other_code(value, criteria);
    detection.start = past_.size();
    return detection;
}

Detection Baseline::detect_against_later_commits(double value,
                                                 const DetectionCriteria& criteria) const {
    Detection detection = detect_change_alone(later_, value, criteria);
    if (looks_worse(detection.found))
        leave_open(detection, plan_.against.empty()
                                  ? "its commit is older than all in the history"
                                  : fmt::format("the branch is behind every run of {0}, which may "
                                                "have improved since; rebase it on {0}",
                                                plan_.against));
    return detection;
}

Detection Baseline::detect_for_other_code(double value, const DetectionCriteria& criteria) const {
    // The later points tell of the spread between runs, but not of the level.
    std::vector<Point> points = later_;
    points.insert(points.end(), past_.begin(), past_.end());
    if (!later_.empty()) points[later_.size()].is_accepted = true;
    Detection detection = detect_change_alone(points, value, criteria);
    const std::string branch = plan_.against.empty() ? "the branch" : plan_.against;
    if (looks_worse(detection.found) && shares_change(past_.back(), detection)) {
        detection = detect_change_between(points, past_.back().value, value, criteria);
        if (!looks_worse(detection.found))
            detection.found.reason = fmt::format("it is worse than normal on {} too", branch);
    }
    // The change may have come with a commit that was never measured, or be the machine's.
    const auto explains = [&](const Point& point) {
        return detection.is_like(point.value) &&
               detect_change_between(points, point.value, value, criteria).found.finding !=
                   ChangeKind::regressed;
    };
    if (looks_worse(detection.found) && !later_.empty() &&
        (explains(later_.front()) || explains(later_.back())))
        leave_open(
            detection,
            fmt::format("later commits of {} are as bad, so the cause may be there or in the "
                        "machine{}",
                        branch, plan_.against.empty() ? "" : "; rebase the branch to tell"));
    return detection;
}

}  // namespace daisyflow
