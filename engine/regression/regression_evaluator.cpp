#include "regression/regression_evaluator.h"

#include <algorithm>

#include "model/history_series_key.h"
#include "regression/metric_changes.h"
#include "regression/run_evaluation.h"
#include "store/history_files.h"

namespace daisyflow {
namespace {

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
        return evaluate_against_history(report, state);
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
