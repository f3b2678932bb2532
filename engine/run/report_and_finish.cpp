#include "run/report_and_finish.h"

#include <algorithm>

#include "base/error.h"
#include "model/history_series_key.h"
#include "regression/metric_changes.h"
#include "report/html/page.h"
#include "report/json.h"
#include "report/markdown.h"
#include "run/notify_command.h"
#include "stats/speedups.h"
#include "store/history_files.h"
#include "store/workspace/snapshot.h"
#include "validation/peer_history_entry.h"

namespace daisyflow {
namespace {

// Without a result, the best log is that of its last attempt, else that of its task.
Result result_of(const WorkState& work_state, JobPurpose purpose, std::size_t index,
                 const RunDirectory& directory) {
    if (work_state.result != nullptr) return *work_state.result;
    Result result{.status = work_state.status, .reason = work_state.reason};
    if (work_state.attempt != nullptr && purpose == JobPurpose::measure) {
        const Path output = Path("output") / *work_state.attempt / std::to_string(index);
        if (is_settled(result.status) && path_exists(directory.root() / output))
            result.output = output;
    }
    Strings logs;
    if (work_state.attempt != nullptr)
        logs.push_back(RunDirectory::work_log(*work_state.attempt, purpose, index));
    if (work_state.batch && work_state.status == Status::lost) {
        logs.push_back(RunDirectory::task_log(*work_state.batch, std::to_string(work_state.task)));
    }
    for (const auto& log : logs) {
        std::error_code error;
        if (std::filesystem::file_size(directory.root() / log, error) == 0 || error) continue;
        result.log = log;
        break;
    }
    return result;
}

// Runtime is always there, and so is whatever was asked for.
void add_missing_metrics(const Benchmark& benchmark, Result& result) {
    if (!result.metrics.empty()) return;
    const std::string reason = is_settled(result.status) ? "the case was not measured to its end"
                                                         : "the case has not finished";
    Strings keys = benchmark.metrics;
    keys.insert(keys.begin(), "runtime");
    for (const auto& key : keys) {
        const MetricKey* known = find_metric_key(key);
        if (known == nullptr || result.find_metric(key) != nullptr) continue;
        result.metrics.push_back({.key = key,
                                  .unit = std::string(known->unit),
                                  .better = known->better,
                                  .reason = reason});
    }
    for (const Extraction& own : benchmark.extract) {
        result.metrics.push_back(
            {.key = own.name, .unit = own.unit, .better = own.better, .reason = reason});
    }
}

ValidationResult nodes_to_come(const Plan& plan) {
    ValidationResult evaluation;
    for (const ClusterNode& node : plan.targets.at(0).pinned)
        evaluation.nodes.push_back({node.name, NodeStatus::untested, {"the run has not finished"}});
    return evaluation;
}

// They keep older files connected when the runs that wrote those have been deleted.
void add_former_definitions(const Plan& plan, const CaseIndices& cases, History& history) {
    auto index = cases.begin();
    for (Series& series : history.series) {
        while (plan.cases[*index].id != series.key.case_id) ++index;
        series.former_definitions =
            legacy_definition_digests(plan, plan.cases[*index], series.key.metric);
    }
}

// Whether later runs can tell from it which cases the workflow had. One that has named removed
// cases counts in spite of its failures, so that they are named only once.
bool is_complete(const Report& report) {
    const Tally& tally = report.tally;
    return !report.plan->is_partial &&
           (tally.of(Status::passed) + tally.of(Status::skipped) == tally.total() ||
            std::ranges::any_of(report.evaluation->missing, &MissingFigure::is_removed));
}

void add_run_to_history(const Report& report) {
    const Plan& plan = *report.plan;
    if (plan.validation) return add_to_history(peer_history_entry_of(report));
    const std::vector<CaseIndices> groups = case_groups(report);
    const auto has_passed = [&](std::size_t i) { return report.cases[i].status == Status::passed; };
    if (std::ranges::none_of(
            groups, [&](const auto& group) { return std::ranges::any_of(group, has_passed); }))
        return;
    const bool follows_older_files = has_older_files(plan.lineage);
    add_to_history(plan.lineage, {plan.run, plan.created, false, is_complete(report)},
                   groups.size(), [&](std::size_t i) {
                       History part = history_of(report, groups[i]);
                       if (follows_older_files) add_former_definitions(plan, groups[i], part);
                       return part;
                   });
}

}  // namespace

Report make_report(const Plan& plan, const RunDirectory& directory, const RunState& run_state) {
    Report report{.plan = &plan, .directory = directory.root(), .tally = run_state.tally};
    for (std::size_t i = 0; i < plan.builds.size(); ++i) {
        report.builds.push_back(result_of(run_state.builds[i], JobPurpose::build, i, directory));
    }
    for (std::size_t i = 0; i < plan.cases.size(); ++i) {
        const Case& one = plan.cases[i];
        if (const Result* recorded = run_state.cases[i].result;
            recorded != nullptr && !recorded->metrics.empty() &&
            run_state.cases[i].first == nullptr) {
            report.cases.refer_to(*recorded);
            continue;
        }
        Result& result = report.cases.push_back(
            result_of(run_state.cases[i], JobPurpose::measure, i, directory));
        if (one.build && run_state.cases[i].result == nullptr && is_settled(result.status) &&
            report.builds[*one.build].status != Status::passed) {
            result.log = report.builds[*one.build].log;
            result.tail = report.builds[*one.build].tail;
        }
        if (const Result* first = run_state.cases[i].first;
            first != nullptr && result.status != Status::passed) {
            result.metrics = first->metrics;
            if (is_settled(result.status))
                result.reason.insert(0, "it looked regressed, and when it was measured again ");
        }
        add_missing_metrics(plan.benchmark_of(one), result);
    }
    report.comparisons = compare_with_baselines(plan, report.cases);
    if (run_state.is_complete()) report.evaluation = directory.read_evaluation();
    if (report.evaluation && report.evaluation->assessments.size() != plan.cases.size())
        report.evaluation.reset();
    if (plan.validation)
        report.nodes = report.evaluation && report.evaluation->nodes ? *report.evaluation->nodes
                                                                     : nodes_to_come(plan);
    return report;
}

void finish_run(Report report, const RunDirectory& directory, RunSummary summary) {
    const Plan& plan = *report.plan;
    const auto write = [&] {
        directory.write_evaluation(*report.evaluation);
        replace_file_with(directory.report_file(),
                          [&](const Sink& sink) { json_report(report, sink); });
        replace_file(directory.report_file().replace_extension("html"), html_report(report));
    };
    try {
        if (!plan.lineage.project.empty()) add_run_to_history(report);
    } catch (const SystemError& error) {
        report.evaluation->warnings.push_back(std::string("the run is not in the history: ") +
                                              error.what());
    }
    write();
    if (!plan.notify.empty() && report.tally.overall_status() == Status::failed) {
        // Read first: whoever else finishes the run removes it.
        Environment variables = directory.read_environment();
        if (directory.claim_notification(summary.resumptions)) {
            variables["DAISYFLOW_RUN"] = plan.run;
            variables["DAISYFLOW_WORKFLOW"] = plan.workflow;
            variables["DAISYFLOW_STATUS"] = report.tally.regressions > 0 ? "regressed" : "failed";
            variables["DAISYFLOW_REPORT"] = directory.report_file();
            if (std::string trouble = notify(plan.notify, markdown_report(report), variables,
                                             plan.workspace, directory.root() / "logs/notify.log");
                !trouble.empty()) {
                report.evaluation->warnings.push_back(std::move(trouble));
                write();
            }
        }
    }
    // The builds of a run that failed are kept, to be looked into and to be resumed.
    remove_task_copies(plan);
    if ((plan.validation ? report.tally : summary.tally).overall_status() == Status::passed)
        remove_tree(plan.scratch);
    summary.tally = report.tally;
    directory.mark_finished(summary);
}

}  // namespace daisyflow
