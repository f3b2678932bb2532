#include "run/reporting.h"

#include <algorithm>

#include "analysis/assessment.h"
#include "analysis/comparisons.h"
#include "analysis/passes.h"
#include "analysis/series_key.h"
#include "base/error.h"
#include "report/html/page.h"
#include "report/json.h"
#include "report/markdown.h"
#include "run/notification.h"
#include "store/history.h"
#include "store/sources.h"

namespace daisyflow {
namespace {

// Without a result, the best log is that of its last attempt, else that of its task.
Result result_of(const Standing& standing, Purpose purpose, std::size_t index,
                 const RunDirectory& directory) {
    if (standing.result != nullptr) return *standing.result;
    Result result{.status = standing.status, .reason = standing.reason};
    if (standing.attempt != nullptr && purpose == Purpose::measure) {
        const Path output = Path("output") / *standing.attempt / std::to_string(index);
        if (is_settled(result.status) && path_exists(directory.root() / output))
            result.output = output;
    }
    Strings logs;
    if (standing.attempt != nullptr)
        logs.push_back(RunDirectory::work_log(*standing.attempt, purpose, index));
    if (standing.batch && standing.status == Status::lost) {
        logs.push_back(RunDirectory::task_log(*standing.batch, std::to_string(standing.task)));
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

NodeJudgement nodes_to_come(const Plan& plan) {
    NodeJudgement judgement;
    for (const ClusterNode& node : plan.targets.at(0).pinned)
        judgement.nodes.push_back({node.name, Fitness::untested, {"the run has not finished"}});
    return judgement;
}

// They keep older files connected when the runs that wrote those have been deleted.
void add_former_definitions(const Plan& plan, const CaseIndices& cases, History& history) {
    auto index = cases.begin();
    for (Series& series : history.series) {
        while (plan.cases[*index].id != series.key.case_id) ++index;
        series.former_definitions =
            former_definitions_of(plan, plan.cases[*index], series.key.metric);
    }
}

// Whether later runs can tell from it which cases the workflow had. One that has named removed
// cases counts in spite of its failures, so that they are named only once.
bool is_complete(const Report& report) {
    const Tally& tally = report.tally;
    return !report.plan->is_partial &&
           (tally.of(Status::passed) + tally.of(Status::skipped) == tally.total() ||
            std::ranges::any_of(report.judgement->missing, &MissingFigure::is_removed));
}

void add_run_to_history(const Report& report) {
    const Plan& plan = *report.plan;
    if (plan.validation) return add_to_history(passes_of(report));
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

Report make_report(const Plan& plan, const RunDirectory& directory, const Survey& survey) {
    Report report{.plan = &plan, .directory = directory.root(), .tally = survey.tally};
    for (std::size_t i = 0; i < plan.builds.size(); ++i) {
        report.builds.push_back(result_of(survey.builds[i], Purpose::build, i, directory));
    }
    for (std::size_t i = 0; i < plan.cases.size(); ++i) {
        const Case& one = plan.cases[i];
        if (const Result* recorded = survey.cases[i].result;
            recorded != nullptr && !recorded->metrics.empty() && survey.cases[i].first == nullptr) {
            report.cases.refer_to(*recorded);
            continue;
        }
        Result& result =
            report.cases.push_back(result_of(survey.cases[i], Purpose::measure, i, directory));
        if (one.build && survey.cases[i].result == nullptr && is_settled(result.status) &&
            report.builds[*one.build].status != Status::passed) {
            result.log = report.builds[*one.build].log;
            result.tail = report.builds[*one.build].tail;
        }
        if (const Result* first = survey.cases[i].first;
            first != nullptr && result.status != Status::passed) {
            result.metrics = first->metrics;
            if (is_settled(result.status))
                result.reason.insert(0, "it looked regressed, and when it was measured again ");
        }
        add_missing_metrics(plan.benchmark_of(one), result);
    }
    report.comparisons = compare_with_baselines(plan, report.cases);
    if (survey.is_complete()) report.judgement = directory.read_judgement();
    if (report.judgement && report.judgement->assessments.size() != plan.cases.size())
        report.judgement.reset();
    if (plan.validation)
        report.nodes = report.judgement && report.judgement->nodes ? *report.judgement->nodes
                                                                   : nodes_to_come(plan);
    return report;
}

void finish_run(Report report, const RunDirectory& directory, Summary summary) {
    const Plan& plan = *report.plan;
    const auto write = [&] {
        directory.write_judgement(*report.judgement);
        replace_file_with(directory.report_file(),
                          [&](const Sink& sink) { json_report(report, sink); });
        replace_file(directory.report_file().replace_extension("html"), html_report(report));
    };
    try {
        if (!plan.lineage.project.empty()) add_run_to_history(report);
    } catch (const SystemError& error) {
        report.judgement->warnings.push_back(std::string("the run is not in the history: ") +
                                             error.what());
    }
    write();
    if (!plan.notify.empty() && report.tally.verdict() == Status::failed) {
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
                report.judgement->warnings.push_back(std::move(trouble));
                write();
            }
        }
    }
    // The builds of a run that failed are kept, to be looked into and to be resumed.
    remove_task_copies(plan);
    if ((plan.validation ? report.tally : summary.tally).verdict() == Status::passed)
        remove_tree(plan.scratch);
    summary.tally = report.tally;
    directory.mark_finished(summary);
}

}  // namespace daisyflow
