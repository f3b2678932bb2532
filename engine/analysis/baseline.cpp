#include "analysis/baseline.h"

#include <fmt/core.h>

#include <unordered_set>

namespace daisyflow {
namespace {

bool looks_worse(const Assessment& found) {
    return found.finding == Finding::regressed || found.is_suspect;
}

// Whether the point has some of the change that was found.
bool shares_change(const Point& point, const Detection& detection) {
    return detection.is_like(point.value) ||
           (point.finding == Finding::regressed && !point.is_accepted);
}

void leave_open(Detection& detection, std::string reason) {
    detection.found.finding = Finding::inconclusive;
    detection.found.is_suspect = true;
    detection.found.reason = std::move(reason);
    detection.repeats = 1;
}

}  // namespace

bool runs_old_commit(const Plan& plan) {
    return plan.against.empty() && !plan.later_commits.empty();
}

std::vector<Ancestry> ancestry_in(const History& history, const Plan& plan) {
    const std::unordered_set<std::string> later(plan.later_commits.begin(),
                                                plan.later_commits.end());
    std::vector<Ancestry> ancestry;
    for (const Pairs& context : history.contexts) {
        const std::string commit = value_in(context, "commit");
        if (commit != value_in(plan.checkout, "commit") &&
            lookup(context, old_commit_key) != nullptr) {
            ancestry.push_back(Ancestry::repeated);
        } else {
            ancestry.push_back(later.contains(commit) ? Ancestry::later : Ancestry::earlier);
        }
    }
    return ancestry;
}

Baseline::Baseline(const Plan& plan, const std::vector<Ancestry>& ancestry,
                   const std::vector<Point>& points)
    : plan_(plan) {
    for (const Point& point : points) {
        if (ancestry[point.context] == Ancestry::repeated && !point.is_accepted) continue;
        (ancestry[point.context] == Ancestry::later ? later_ : past_).push_back(point);
    }
}

Detection Baseline::judge(double value, const Criteria& criteria) const {
    if (plan_.against.empty() && later_.empty()) return daisyflow::judge(past_, value, criteria);
    Detection detection =
        past_.empty() ? judge_by_later_code(value, criteria) : judge_other_code(value, criteria);
    detection.start = past_.size();
    return detection;
}

Detection Baseline::judge_by_later_code(double value, const Criteria& criteria) const {
    Detection detection = judge_alone(later_, value, criteria);
    if (looks_worse(detection.found))
        leave_open(detection, plan_.against.empty()
                                  ? "its commit is older than all in the history"
                                  : fmt::format("the branch is behind every run of {0}, which may "
                                                "have improved since; rebase it on {0}",
                                                plan_.against));
    return detection;
}

Detection Baseline::judge_other_code(double value, const Criteria& criteria) const {
    // The later points tell of the spread between runs, but not of the level.
    std::vector<Point> points = later_;
    points.insert(points.end(), past_.begin(), past_.end());
    if (!later_.empty()) points[later_.size()].is_accepted = true;
    Detection detection = judge_alone(points, value, criteria);
    const std::string branch = plan_.against.empty() ? "the branch" : plan_.against;
    if (looks_worse(detection.found) && shares_change(past_.back(), detection)) {
        detection = judge_pair(points, past_.back().value, value, criteria);
        if (!looks_worse(detection.found))
            detection.found.reason = fmt::format("it is worse than normal on {} too", branch);
    }
    // The change may have come with a commit that was never measured, or be the machine's.
    const auto explains = [&](const Point& point) {
        return detection.is_like(point.value) &&
               judge_pair(points, point.value, value, criteria).found.finding != Finding::regressed;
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
