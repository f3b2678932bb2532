#include "report/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/files.h"
#include "base/text.h"
#include "model/work_kind.h"
#include "report/footnotes.h"
#include "report/regression_text.h"
#include "report/text_profile_tables.h"
#include "report/text_table.h"
#include "report/validation/node_verdicts_text.h"
#include "stats/sample_statistics.h"
#include "stats/speedups.h"

namespace daisyflow {
namespace {

constexpr std::size_t most_problems = 20;

// The cases of one table, and the metrics that are its columns.
struct Section {
    std::size_t first = 0;
    std::size_t end = 0;
    Strings keys;
    bool has_speedup = false;
    bool has_efficiency = false;
};

// A kernel knows more figures than fit in a table: the rest are in the JSON.
void add_columns(const Report& report, std::size_t index, Section& section) {
    const Benchmark& benchmark = report.plan->benchmark_of(report.plan->cases[index]);
    Strings keys{"runtime", primary_key(benchmark, report.cases[index])};
    static const Pairs per_cycle{{"flops_dp", "flop_dp_per_cycle"},
                                 {"flops_sp", "flop_sp_per_cycle"},
                                 {"load_bandwidth", "loads_per_cycle"},
                                 {"latency", "latency_cycles"}};
    const std::string* companion =
        work_kind(benchmark).measures_hardware ? lookup(per_cycle, keys.back()) : nullptr;
    if (companion != nullptr && report.cases[index].find_metric(*companion) != nullptr)
        keys.insert(keys.end(), {*companion, "frequency", "active_cores"});
    for (const Extraction& own : benchmark.extract) keys.push_back(own.name);
    keys.insert(keys.end(), benchmark.metrics.begin(), benchmark.metrics.end());
    add_all_new(section.keys, keys);
    const auto& comparison = report.comparisons[index];
    section.has_speedup = section.has_speedup || comparison;
    section.has_efficiency = section.has_efficiency || (comparison && comparison->efficiency);
}

// The variants of a kernel, such as a roofline's ceilings, may have no figure in common.
std::string table_of(const Report& report, std::size_t index) {
    const Benchmark& benchmark = report.plan->benchmark_of(report.plan->cases[index]);
    return work_kind(benchmark).variants_share_metrics || report.comparisons[index]
               ? benchmark.name
               : benchmark.full_name();
}

// One for each benchmark, but neighbours with the same columns share one.
std::vector<Section> sections_of(const Report& report) {
    const Plan& plan = *report.plan;
    std::vector<Section> sections;
    for (std::size_t i = 0; i < plan.cases.size();) {
        Section section{.first = i};
        const std::string name = table_of(report, i);
        for (; i < plan.cases.size() && table_of(report, i) == name; ++i)
            add_columns(report, i, section);
        section.end = i;
        if (!sections.empty() && sections.back().keys == section.keys &&
            !sections.back().has_speedup && !section.has_speedup) {
            sections.back().end = i;
        } else {
            sections.push_back(std::move(section));
        }
    }
    return sections;
}

// Below a table: the footnotes, and each reason for a missing value once, with all its keys.
class Notes {
public:
    void add_reason(const std::string& key, const std::string& reason) {
        auto known = std::ranges::find(reasons_, reason, &Named<Strings>::value_type::first);
        if (known == reasons_.end() && reasons_.size() > most_problems) return;
        if (known == reasons_.end()) known = reasons_.insert(known, {reason, {}});
        add_new(known->second, key);
    }

    [[nodiscard]] std::string format() const {
        std::string text;
        for (const auto& line : footnotes.lines()) text += line + '\n';
        for (std::size_t i = 0; i < std::min(reasons_.size(), most_problems); ++i)
            text += fmt::format("n/a: {}: {}\n", join(reasons_[i].second, ", "), reasons_[i].first);
        if (reasons_.size() > most_problems)
            text += "... and more reasons, in `daisyflow report --json`\n";
        return printable(text);
    }

    Footnotes footnotes;

private:
    Named<Strings> reasons_;
};

std::string spread_share_and_marks(const Metric& metric, Footnotes& footnotes) {
    Strings parts;
    const double spread = relative_spread(metric.samples);
    if (std::ranges::min(metric.samples) != std::ranges::max(metric.samples) && spread < 10)
        parts.push_back(fmt::format("±{:.1f}%", 100 * spread));
    if (metric.peak)
        parts.push_back(fmt::format("{:.3g}% of peak{}", 100 * *metric.value / *metric.peak,
                                    metric.is_above_peak() ? "!" : ""));
    if (std::string marks = footnotes.marks(metric); !marks.empty())
        parts.push_back(std::move(marks));
    return join(parts, " ");
}

// Adds a cell for the value and one beside it, and notes the source or why there is no value.
void add_metric_cells(const std::vector<Metric>& metrics, const std::string& key, Strings& row,
                      Strings& sources, Notes& notes) {
    const Metric* metric = find_metric(metrics, key);
    const bool was_measured = !metrics.empty() && metrics.front().value;
    if (metric == nullptr || !metric->value) {
        row.insert(row.end(), {metric != nullptr && was_measured ? "n/a" : "", ""});
        if (metric != nullptr && was_measured) notes.add_reason(key, metric->reason);
        return;
    }
    row.push_back(value_text(*metric));
    row.push_back(spread_share_and_marks(*metric, notes.footnotes));
    add_new(sources, metric->source);
}

void add_comparison_cells(const Report& report, std::size_t index, const Section& section,
                          Strings& row, Footnotes& footnotes) {
    const Comparison known = report.comparisons[index].value_or(Comparison{index + 1});
    if (section.has_speedup) {
        const std::string speedup = known.speedup ? fmt::format("{:.2f}x", *known.speedup) : "";
        row.push_back(known.baseline == index ? "baseline" : speedup);
    }
    if (!known.efficiency) return;
    const Benchmark& benchmark = report.plan->benchmark_of(report.plan->cases[index]);
    row.push_back(fmt::format(
        "{:.0f}% {}", 100 * *known.efficiency,
        footnotes.marks("efficiency", {efficiency_note(benchmark, report.cases[index])})));
}

std::string format_section(const Report& report, const Section& section) {
    std::vector<Strings> rows{{"case", "status"}};
    std::vector<Strings> sources(section.keys.size());
    Notes notes;
    const auto add_row = [&](const std::string& name, Status status,
                             const std::vector<Metric>& metrics) {
        Strings& row = rows.emplace_back(Strings{name, std::string(name_of(status))});
        for (std::size_t k = 0; k < section.keys.size(); ++k)
            add_metric_cells(metrics, section.keys[k], row, sources[k], notes);
    };
    for (std::size_t i = section.first; i < section.end; ++i) {
        const Result& result = report.cases[i];
        add_row(report.plan->cases[i].id, result.status, result.metrics);
        add_comparison_cells(report, i, section, rows.back(), notes.footnotes);
        for (const Part& part : result.parts) add_row("  " + part.name, part.status, part.metrics);
    }
    std::string alignment = "ll";
    for (std::size_t k = 0; k < section.keys.size(); ++k) {
        const bool needs_no_source = sources[k].empty() || sources[k] == Strings{"clock"};
        rows[0].push_back(needs_no_source
                              ? section.keys[k]
                              : fmt::format("{} ({})", section.keys[k], join(sources[k], ", ")));
        rows[0].emplace_back();
        alignment += "rl";
    }
    if (section.has_speedup) rows[0].emplace_back("speed-up");
    if (section.has_efficiency) rows[0].emplace_back("efficiency");
    return format_table(std::move(rows), alignment + "rr") + notes.format() + '\n';
}

// Cases with the same thing to say, such as those of one failed build, say it once.
class Remarks {
public:
    void add(const std::string& id, const std::string& text) {
        const auto [place, fresh] = places_.try_emplace(text, remarks_.size());
        if (fresh) remarks_.push_back({id, text});
        ++remarks_[place->second].cases;
    }

    [[nodiscard]] std::string format() const {
        std::string text;
        for (std::size_t i = 0; i < std::min(remarks_.size(), most_problems); ++i) {
            const Remark& remark = remarks_[i];
            text += remark.id +
                    (remark.cases > 1 ? fmt::format(" and {} more", remark.cases - 1) : "") +
                    remark.text + '\n';
        }
        if (remarks_.size() > most_problems) {
            text += fmt::format("... and {} more, in `daisyflow report --json`\n",
                                remarks_.size() - most_problems);
        }
        return text.empty() ? "" : printable(text) + '\n';
    }

private:
    struct Remark {
        std::string id;
        std::string text;
        std::size_t cases = 0;
    };
    std::vector<Remark> remarks_;
    std::map<std::string, std::size_t> places_;
};

std::string format_remarks(const Report& report) {
    Remarks problems;
    Remarks notices;
    const auto add_warnings = [&](const std::string& id, const Result& result) {
        for (const auto& warning : result.warnings) notices.add(id, ": warning: " + warning);
    };
    for (std::size_t i = 0; i < report.builds.size(); ++i)
        add_warnings(report.plan->builds[i].id, report.builds[i]);
    for (std::size_t i = 0; i < report.cases.size(); ++i) {
        const Result& result = report.cases[i];
        const std::string& id = report.plan->cases[i].id;
        add_warnings(id, result);
        if (result.reason.empty()) continue;
        std::string text = fmt::format(": {}: {}", name_of(result.status), result.reason);
        for (const auto& line : split(result.tail, "\n")) text += "\n    | " + line;
        if (!result.log.empty())
            text += "\n    log: " + (Path(report.directory) / result.log).string();
        (result.status == Status::skipped ? notices : problems).add(id, text);
    }
    Remarks changes;
    for (const NotableChange& one : notable_changes(report))
        changes.add(report.plan->cases[one.index].id,
                    ": " + describe_metric_change(*one.found, *one.metric));
    std::string text = notices.format() + problems.format() + changes.format();
    for (const auto& warning : report.warnings()) text += printable("warning: " + warning + '\n');
    const std::string counts = describe_change_counts(report);
    return counts.empty() ? text : text + printable(counts + '\n');
}

// A user who looks for a case's files in the workspace has to be told where they are.
std::string format_kept_files(const Report& report) {
    for (std::size_t i = 0; i < report.cases.size(); ++i) {
        const std::string& output = report.cases[i].output;
        if (!output.empty())
            return printable(
                fmt::format("The files that cases wrote are kept; those of {} are in {}/{}\n",
                            report.plan->cases[i].id, report.directory, output));
    }
    return "";
}

}  // namespace

std::string text_report(const Report& report) {
    if (report.nodes && report.evaluation) return text_validation(report);
    std::string text;
    for (const Section& section : sections_of(report)) text += format_section(report, section);
    return text + text_details(report) + format_remarks(report) + format_kept_files(report) +
           printable(fmt::format("{}, run {}: {} ({})\n{}\n", report.plan->workflow,
                                 report.plan->run, name_of(report.tally.overall_status()),
                                 report.tally.describe(), report.directory));
}

}  // namespace daisyflow
