#include "regression/regression_evaluator.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/exception_message.h"
#include "base/text.h"
#include "model/history_series_key.h"
#include "regression/metric_changes.h"
#include "regression/missing_figure_check.h"
#include "store/history_key_upgrade.h"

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

void judge_figures(Report& report, const RunState& run_state) {
    const Plan& plan = *report.plan;
    report.evaluation = Evaluation();
    Evaluation& evaluation = *report.evaluation;
    const auto baseline = [&](const CaseIndices& cases) {
        return baseline_of(plan, cases, evaluation.warnings);
    };
    evaluation.assessments = metric_changes_of(
        report, baseline, [&](std::size_t i) { return run_state.cases[i].repeats; });
    bool has_baseline = false;
    Strings unjudged;
    for (std::size_t i = 0; i < report.cases.size(); ++i) {
        const auto& of_case = evaluation.assessments[i];
        report.tally.regressions +=
            std::ranges::any_of(of_case, &MetricChange::is_confirmed) ? 1 : 0;
        const bool was_judged = std::ranges::any_of(of_case, [](const MetricChange& one) {
            return one.is_watched && (one.margin || one.finding != ChangeKind::inconclusive);
        });
        has_baseline = has_baseline || was_judged;
        if (!was_judged && std::as_const(report).cases[i].status == Status::passed)
            unjudged.push_back(plan.cases[i].id);
    }
    if (plan.against.empty() || unjudged.empty()) return;
    report.tally.lacks_baseline = !has_baseline;
    if (has_baseline) {
        evaluation.warnings.push_back(fmt::format(
            "these have no baseline on '{}', being new or changed, and were not judged: {}",
            plan.against, shortened(join(unjudged, ", "), 500)));
        return;
    }
    evaluation.warnings.push_back(
        fmt::format("there is no baseline: the branch '{}' of {} has fewer than three runs of "
                    "these cases, with these commands and on this hardware; run the workflow there "
                    "first, with the same DAISYFLOW_HOME",
                    plan.against, plan.lineage.project));
}

// A figure that looks worse but is inconclusive fails no run, so a warning must name it. Until it
// has been measured again it may be mere noise, and then only the list of changes names it.
void warn_of_suspects(Report& report) {
    Strings names;
    for (std::size_t i = 0; i < report.cases.size(); ++i) {
        const Result& result = std::as_const(report).cases[i];
        for (const MetricChange& found : report.evaluation->assessments[i]) {
            const bool has_direction = result.find_metric(found.metric)->better != Better::unknown;
            if (found.is_suspect && (found.was_measured_again || !has_direction))
                names.push_back(fmt::format("{} of {}", found.metric, report.plan->cases[i].id));
        }
    }
    if (names.empty()) return;
    report.evaluation->warnings.push_back(
        "these may have regressed, but their verdicts are inconclusive: " +
        shortened(join(names, ", "), 500));
}

std::vector<std::size_t> cases_to_repeat(const Report& report) {
    const auto needs_repeat = [](const MetricChange& found) {
        return found.finding == ChangeKind::regressed
                   ? !found.is_confirmed
                   : found.is_suspect && !found.was_measured_again;
    };
    std::vector<std::size_t> cases;
    for (std::size_t i = 0; i < report.cases.size(); ++i) {
        if (std::ranges::any_of(report.evaluation->assessments[i], needs_repeat))
            cases.push_back(i);
    }
    return cases;
}

// Former definitions connect older history files even after their runs have been deleted.
void add_former_definitions(const Plan& plan, const CaseIndices& cases, History& history) {
    auto index = cases.begin();
    for (Series& series : history.series) {
        while (plan.cases[*index].id != series.key.case_id) ++index;
        series.former_definitions =
            legacy_definition_digests(plan, plan.cases[*index], series.key.metric);
    }
}

// Whether later runs can tell from this one which cases the workflow had. A run that reported
// removed cases counts despite its failures, so that they are reported only once.
bool shows_all_cases(const Report& report) {
    const Tally& tally = report.tally;
    return !report.plan->is_partial &&
           (tally.of(Status::passed) + tally.of(Status::skipped) == tally.total() ||
            std::ranges::any_of(report.evaluation->missing, &MissingFigure::is_removed));
}

class RegressionEvaluator : public Evaluator {
public:
    [[nodiscard]] std::optional<Round> evaluate(Report& report,
                                                const RunState& state) const override {
        judge_figures(report, state);
        check_missing_figures(report);
        warn_of_suspects(report);
        Round again{.cases = cases_to_repeat(report), .confirms = true};
        return report.plan->confirms && !again.cases.empty() ? std::optional(std::move(again))
                                                             : std::nullopt;
    }

    // The entry is written in parts, because that of a large run would not fit in memory.
    void record_in_history(const Report& report) const override {
        const Plan& plan = *report.plan;
        const std::vector<CaseIndices> groups = case_groups(report);
        const auto passed = [&](std::size_t i) { return report.cases[i].status == Status::passed; };
        if (std::ranges::none_of(
                groups, [&](const auto& group) { return std::ranges::any_of(group, passed); }))
            return;
        const bool follows_older_files = has_older_files(plan.lineage);
        add_to_history(plan.lineage, {plan.run, plan.created, false, shows_all_cases(report)},
                       groups.size(), [&](std::size_t i) {
                           History part = history_of(report, groups[i]);
                           if (follows_older_files) add_former_definitions(plan, groups[i], part);
                           return part;
                       });
    }

    // A regression alone does not keep the builds, since there is no case to resume.
    [[nodiscard]] bool keeps_scratch(const Report& /*report*/,
                                     const RunSummary& summary) const override {
        return summary.tally.overall_status() != Status::passed;
    }
};

}  // namespace

const Evaluator& regression_evaluator() {
    static const RegressionEvaluator evaluator;
    return evaluator;
}

}  // namespace daisyflow
