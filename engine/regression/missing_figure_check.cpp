#include "regression/missing_figure_check.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "base/exception_message.h"
#include "regression/metric_changes.h"
#include "regression/missing_figure_warnings.h"
#include "regression/missing_figures.h"
#include "store/history_key_upgrade.h"

namespace daisyflow {
namespace {

// So much of the history is searched for the latest complete run.
constexpr std::size_t most_recent_bytes = 8U << 20U;

HistoryFilter filter_for(const Plan& plan, const CaseIndices& cases) {
    return {.before = plan.against.empty() ? plan.run : "",
            .without = plan.run,
            .most_bytes = most_baseline_bytes,
            .cases = ids_of(plan, cases)};
}

// Most runs have no such case, and then the history is not read a second time.
bool needs_lookup(const Report& report, std::size_t index) {
    const Result& result = report.cases[index];
    const auto has_no_baseline = [&](const Metric& metric) {
        const MetricChange* found = report.find_metric_change(index, metric.key);
        return metric.value && (found == nullptr || !found->baseline);
    };
    return lacks_figures(report, index) || (result.status == Status::passed &&
                                            std::ranges::any_of(result.metrics, has_no_baseline));
}

std::vector<CaseIndices> cases_to_look_up(const Report& report) {
    std::vector<CaseIndices> groups;
    std::size_t figures = most_figures_in_group;
    for (std::size_t i = 0; i < report.cases.size(); ++i) {
        if (!needs_lookup(report, i)) continue;
        if (figures >= most_figures_in_group) {
            groups.emplace_back();
            figures = 0;
        }
        groups.back().push_back(i);
        figures += report.cases[i].metrics.size();
    }
    return groups;
}

// A pull request may have accepted that a figure of its target is gone.
void drop_accepted(const Report& report, const CaseIndices& cases,
                   std::vector<MissingFigure>& missing, Strings& warnings) {
    const Plan& plan = *report.plan;
    if (plan.against.empty() || missing.empty()) return;
    const History own = read_history(plan.lineage, filter_for(plan, cases), warnings);
    if (std::ranges::none_of(own.runs, &PastRun::is_accepted)) return;
    std::set<std::pair<std::string, std::string>> expected;
    for (const MissingFigure& one : unmeasured_figures(report, cases, own))
        expected.emplace(one.case_id, one.metric);
    std::erase_if(missing, [&](const MissingFigure& one) {
        return !expected.contains({one.case_id, one.metric});
    });
}

void note_new_series(Report& report, const NewSeries& one, CaseGroups& cases_by_difference) {
    const Case& its_case = report.plan->cases[one.index];
    const Metric& metric = *one.metric;
    auto& of_case = report.evaluation->assessments[one.index];
    auto found = std::ranges::find(of_case, metric.key, &MetricChange::metric);
    if (found == of_case.end()) {
        const bool watched = is_watched(report.plan->benchmark_of(its_case),
                                        std::as_const(report).cases[one.index], metric);
        found = of_case.insert(found, {.metric = metric.key, .is_watched = watched});
    }
    if (found->baseline) return;
    found->reason = fmt::format("a new series starts, because the {} changed", one.difference);
    if (!found->is_watched) return;
    if (Strings& ids = cases_by_difference[one.difference];
        ids.empty() || ids.back() != its_case.id)
        ids.push_back(its_case.id);
}

void find_gaps(Report& report, CaseGroups& cases_by_difference) {
    const Plan& plan = *report.plan;
    Evaluation& evaluation = *report.evaluation;
    HistoryKey key = plan.lineage;
    if (!plan.against.empty()) key.branch = plan.against;
    HistoryFilter recent = filter_for(plan, {});
    recent.cases.reset();
    recent.only_watched = true;
    recent.most_bytes = most_recent_bytes;
    evaluation.missing = removed_figures(report, read_history(key, recent, evaluation.warnings));
    for (const CaseIndices& cases : cases_to_look_up(report)) {
        const History history =
            read_series(key, filter_for(plan, cases), &plan, evaluation.warnings);
        std::vector<MissingFigure> missing = unmeasured_figures(report, cases, history);
        drop_accepted(report, cases, missing, evaluation.warnings);
        evaluation.missing.insert(evaluation.missing.end(), missing.begin(), missing.end());
        for (const NewSeries& one : new_series(report, cases, history))
            note_new_series(report, one, cases_by_difference);
    }
}

}  // namespace

void check_missing_figures(Report& report) {
    Strings& warnings = report.evaluation->warnings;
    CaseGroups cases_by_difference;
    try {
        find_gaps(report, cases_by_difference);
    } catch (const std::runtime_error& error) {
        add_new(warnings, "the run was not judged: " + message_of(error));
    }
    const Strings unmeasured = warnings_of_unmeasured(report);
    report.tally.lacks_figures = report.plan->confirms && !unmeasured.empty();
    add_all_new(warnings, unmeasured);
    for (const std::string& warning :
         {warning_of_removed(report), warning_of_new_series(cases_by_difference)}) {
        if (!warning.empty()) warnings.push_back(warning);
    }
}

}  // namespace daisyflow
