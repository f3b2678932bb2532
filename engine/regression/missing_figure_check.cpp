#include "regression/missing_figure_check.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "base/exception_message.h"
#include "regression/metric_changes.h"
#include "regression/missing_figure_warnings.h"
#include "regression/missing_figures.h"
#include "stats/speedups.h"
#include "store/history_key_upgrade.h"

namespace daisyflow {
namespace {

// Of the latest runs, among which the latest complete one is looked for.
constexpr std::size_t most_recent_bytes = 8U << 20U;

// Of the cases whose history is in memory at once.
constexpr std::size_t most_figures = 250'000;

HistoryFilter filter_for(const Plan& plan, const CaseIndices& cases) {
    return {.before = plan.against.empty() ? plan.run : "",
            .without = plan.run,
            .most_bytes = most_baseline_bytes,
            .cases = ids_of(plan, cases)};
}

HistoryKey baseline_lineage(const Plan& plan) {
    HistoryKey lineage = plan.lineage;
    if (!plan.against.empty()) lineage.branch = plan.against;
    return lineage;
}

bool has_figure_without_past(const Report& report, std::size_t index) {
    const Result& result = report.cases[index];
    return result.status == Status::passed &&
           std::ranges::any_of(result.metrics, [&](const Metric& metric) {
               const MetricChange* found = report.find_metric_change(index, metric.key);
               return metric.value && (found == nullptr || !found->baseline);
           });
}

// Most runs have none, and then the history is not read again for them.
std::vector<CaseIndices> cases_to_look_up(const Report& report) {
    std::vector<CaseIndices> groups;
    std::size_t figures = most_figures;
    for (std::size_t i = 0; i < report.cases.size(); ++i) {
        if (!lacks_figures(report, i) && !has_figure_without_past(report, i)) continue;
        if (figures >= most_figures) {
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

void note_new_series(Report& report, const NewSeries& one, Named<Strings>& cases_by_difference) {
    const Case& its_case = report.plan->cases[one.index];
    const Metric& metric = *one.metric;
    auto& of_case = report.evaluation->assessments[one.index];
    auto found = std::ranges::find(of_case, metric.key, &MetricChange::metric);
    if (found == of_case.end()) {
        const bool is_watched =
            !metric.is_estimate() && is_named(report.plan->benchmark_of(its_case),
                                              std::as_const(report).cases[one.index], metric.key);
        found = of_case.insert(found, {.metric = metric.key, .is_watched = is_watched});
    }
    if (found->baseline) return;
    found->reason = fmt::format("a new series starts, because the {} changed", one.difference);
    if (!found->is_watched) return;
    auto group =
        std::ranges::find(cases_by_difference, one.difference, &Named<Strings>::value_type::first);
    if (group == cases_by_difference.end())
        group = cases_by_difference.insert(group, {one.difference, {}});
    if (Strings& ids = group->second; ids.empty() || ids.back() != its_case.id)
        ids.push_back(its_case.id);
}

void find_gaps(Report& report, Named<Strings>& cases_by_difference) {
    const Plan& plan = *report.plan;
    Evaluation& evaluation = *report.evaluation;
    const HistoryKey lineage = baseline_lineage(plan);
    HistoryFilter recent = filter_for(plan, {});
    recent.cases.reset();
    recent.only_watched = true;
    recent.most_bytes = most_recent_bytes;
    evaluation.missing =
        removed_figures(report, read_history(lineage, recent, evaluation.warnings));
    for (const CaseIndices& cases : cases_to_look_up(report)) {
        const History history =
            read_series(lineage, filter_for(plan, cases), &plan, evaluation.warnings);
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
    Named<Strings> cases_by_difference;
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
