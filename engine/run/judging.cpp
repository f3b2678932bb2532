#include "run/judging.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "analysis/assessment.h"
#include "base/error.h"
#include "base/error_message.h"
#include "base/text.h"
#include "run/gap_check.h"
#include "store/series.h"

namespace daisyflow {
namespace {

History baseline_of(const Plan& plan, const CaseIndices& cases, Strings& warnings) {
    try {
        HistoryFilter filter{
            .before = plan.run, .most_bytes = most_baseline_bytes, .cases = ids_of(plan, cases)};
        History own = read_series(plan.lineage, filter, &plan, warnings);
        if (plan.against.empty()) return own;
        filter.before.clear();
        History target = read_series({plan.lineage.project, plan.workflow, plan.against}, filter,
                                     &plan, warnings);
        add_acceptances(target, own);
        return target;
    } catch (const std::runtime_error& error) {
        add_new(warnings, "the run was not judged: " + message_of(error));
        return {};
    }
}

void assess(Report& report, const Survey& survey) {
    const Plan& plan = *report.plan;
    SecondOpinions second;
    for (const Standing& standing : survey.cases) {
        second.results.push_back(standing.second);
        second.were_asked.push_back(standing.is_measured_again);
    }
    report.judgement = Judgement();
    Judgement& judgement = *report.judgement;
    const auto baseline = [&](const CaseIndices& cases) {
        return baseline_of(plan, cases, judgement.warnings);
    };
    judgement.assessments = assess_run(report, baseline, second);
    bool has_baseline = false;
    Strings unjudged;
    for (std::size_t i = 0; i < report.cases.size(); ++i) {
        const auto& of_case = judgement.assessments[i];
        report.tally.regressions += std::ranges::any_of(of_case, &Assessment::is_confirmed) ? 1 : 0;
        const bool was_judged = std::ranges::any_of(of_case, [](const Assessment& one) {
            return one.is_watched && (one.margin || one.finding != Finding::inconclusive);
        });
        has_baseline = has_baseline || was_judged;
        if (!was_judged && std::as_const(report).cases[i].status == Status::passed)
            unjudged.push_back(plan.cases[i].id);
    }
    if (plan.against.empty() || unjudged.empty()) return;
    report.tally.lacks_baseline = !has_baseline;
    if (has_baseline) {
        judgement.warnings.push_back(fmt::format(
            "these have no baseline on '{}', being new or changed, and were not judged: {}",
            plan.against, shortened(join(unjudged, ", "), 500)));
        return;
    }
    judgement.warnings.push_back(
        fmt::format("there is no baseline: the branch '{}' of {} has fewer than three runs of "
                    "these cases, with these commands and on this hardware; run the workflow there "
                    "first, with the same DAISYFLOW_HOME",
                    plan.against, plan.lineage.project));
}

std::vector<std::size_t> suspects_in(const Report& report, const Survey& survey) {
    std::vector<std::size_t> suspects;
    for (std::size_t i = 0; i < report.cases.size(); ++i) {
        if (!survey.cases[i].is_measured_again &&
            std::ranges::count(report.judgement->assessments[i], Finding::regressed,
                               &Assessment::finding) > 0)
            suspects.push_back(i);
    }
    return suspects;
}

}  // namespace

std::optional<Resumption> judge_run(Report& report, const Survey& survey) {
    assess(report, survey);
    check_for_gaps(report);
    Resumption again{.cases = suspects_in(report, survey), .confirms = true};
    return report.plan->confirms && !again.cases.empty() ? std::optional(std::move(again))
                                                         : std::nullopt;
}

}  // namespace daisyflow
