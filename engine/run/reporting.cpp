#include "run/reporting.h"

#include "analysis/comparisons.h"
#include "report/json.h"

namespace daisyflow {
namespace {

// Without a result, the best log is that of its last attempt, else that of its task.
Result result_of(const Standing& standing, Purpose purpose, std::size_t index,
                 const RunDirectory& directory) {
    if (standing.result != nullptr) return *standing.result;
    Result result{.status = standing.status, .reason = standing.reason};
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

}  // namespace

Report make_report(const Plan& plan, const RunDirectory& directory, const Survey& survey) {
    Report report{.plan = &plan, .directory = directory.root(), .tally = survey.tally};
    for (std::size_t i = 0; i < plan.builds.size(); ++i) {
        report.builds.push_back(result_of(survey.builds[i], Purpose::build, i, directory));
    }
    report.cases.reserve(plan.cases.size());
    for (std::size_t i = 0; i < plan.cases.size(); ++i) {
        const Case& one = plan.cases[i];
        Result& result =
            report.cases.emplace_back(result_of(survey.cases[i], Purpose::measure, i, directory));
        if (one.build && survey.cases[i].result == nullptr && is_settled(result.status) &&
            report.builds[*one.build].status != Status::passed) {
            result.log = report.builds[*one.build].log;
            result.tail = report.builds[*one.build].tail;
        }
        add_missing_metrics(plan.benchmark_of(one), result);
    }
    report.comparisons = compare_with_baselines(plan, report.cases);
    return report;
}

void finish_run(const Plan& plan, const RunDirectory& directory, const Survey& survey,
                const Summary& summary) {
    replace_file(directory.report_file(), json_report(make_report(plan, directory, survey)));
    // What failed is kept to be looked into.
    if (survey.tally.verdict() == Status::passed) remove_tree(plan.scratch);
    directory.mark_finished(summary);
}

}  // namespace daisyflow
