// Reports and histories for a spreadsheet: a row for each figure, with numbers in base units.
#include <fmt/core.h>

#include "base/text.h"
#include "base/time.h"
#include "regression/spreadsheet_csv.h"
#include "report/footnotes.h"
#include "report/output_formats.h"

namespace daisyflow {
namespace {

std::string number(const std::optional<double>& value) {
    return value ? fmt::format("{}", *value) : "";
}

std::string texts(const Strings& cells) {
    Strings quoted;
    for (const auto& cell : cells) quoted.push_back(csv_text(cell));
    return join(quoted, ",");
}

std::string change_cells(const MetricChange* found) {
    if (found == nullptr) return ",,,";
    const auto edge = [&](double side) {
        return found->change && found->margin ? number(*found->change + side * *found->margin) : "";
    };
    return fmt::format("{},{},{},{}", name_of(found->finding), number(found->change), edge(-1),
                       edge(1));
}

}  // namespace

void csv_report(const Report& report, const Sink& sink) {
    const Plan& plan = *report.plan;
    sink(
        "run,case,benchmark,partition,node,status,part,metric,unit,source,value,peak,verdict,"
        "change,change_low,change_high,reason,note\n");
    for (std::size_t i = 0; i < report.cases.size(); ++i) {
        const Case& one = plan.cases[i];
        const Result& result = report.cases[i];
        const std::string start =
            texts({plan.run, one.id, plan.benchmark_of(one).name, plan.target_of(one.shape).name,
                   result.node, std::string(name_of(result.status))});
        const auto add = [&](const std::string& part, const Metric& metric,
                             const MetricChange* found) {
            sink(fmt::format("{},{},{},{},{},{}\n", start,
                             texts({part, metric.key, metric.unit, metric.source}),
                             number(metric.value), number(metric.peak), change_cells(found),
                             texts({result.reason.empty() ? metric.reason : result.reason,
                                    join(notes_on(metric), "; ")})));
        };
        for (const Metric& metric : result.metrics)
            add("", metric, report.find_metric_change(i, metric.key));
        for (const Part& part : result.parts) {
            for (const Metric& metric : part.metrics) add(part.name, metric, nullptr);
        }
    }
}

void csv_history(const std::vector<History>& histories, const Sink& sink) {
    const Strings facts{"commit", "dirty", "node", "kernel", "driver", "governor"};
    sink(
        "project,branch,case,metric,unit,source,hardware,definition,run,created,value,verdict,"
        "accepted," +
        join(facts, ",") + '\n');
    for (const History& history : histories) {
        Strings runs;
        for (const PastRun& run : history.runs)
            runs.push_back(texts({run.id, format_utc(run.created)}));
        Strings contexts;
        for (const Pairs& context : history.contexts) {
            Strings cells;
            for (const auto& name : facts) cells.push_back(value_in(context, name));
            contexts.push_back(texts(cells));
        }
        for (const Series& series : history.series) {
            const SeriesKey& key = series.key;
            const std::string start =
                texts({history.lineage.project, history.lineage.branch, key.case_id, key.metric,
                       key.unit, key.source, key.hardware, key.definition});
            for (const Point& point : series.points)
                sink(fmt::format("{},{},{},{},{},{}\n", start, runs[point.run], point.value,
                                 name_of(point.finding), point.is_accepted,
                                 contexts[point.context]));
        }
    }
}

}  // namespace daisyflow
