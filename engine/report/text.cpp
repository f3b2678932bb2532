#include "report/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/files.h"
#include "base/text.h"
#include "report/regression_text.h"
#include "report/text_figure_tables.h"
#include "report/text_profile_tables.h"
#include "report/text_wrapping.h"
#include "report/validation/node_verdicts_text.h"

namespace daisyflow {
namespace {

constexpr std::size_t most_problems = 20;

// Collects remarks on cases. One that many cases share, such as a failed build, is given once.
class Remarks {
public:
    void add(const std::string& id, const std::string& text) {
        const auto [place, is_new] = places_.try_emplace(text, remarks_.size());
        if (is_new) remarks_.push_back({id, text});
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
        return text.empty() ? "" : text + '\n';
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

std::string problems_and_changes(const Report& report) {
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
    for (const auto& warning : report.warnings()) text += "warning: " + warning + '\n';
    const std::string counts = describe_change_counts(report);
    return counts.empty() ? text : text + counts + '\n';
}

// A user who looks for a case's files in the workspace has to be told where they are.
std::string format_kept_files(const Report& report) {
    for (std::size_t i = 0; i < report.cases.size(); ++i) {
        const std::string& output = report.cases[i].output;
        if (!output.empty())
            return fmt::format("The files that cases wrote are kept; those of {} are in {}/{}\n",
                               report.plan->cases[i].id, report.directory, output);
    }
    return "";
}

}  // namespace

std::string text_report(const Report& report) {
    if (report.nodes && report.evaluation) return text_validation(report);
    return text_figure_tables(report) + text_details(report) +
           format_prose(problems_and_changes(report) + format_kept_files(report) +
                        fmt::format("{}, run {}: {} ({})\n{}\n", report.plan->workflow,
                                    report.plan->run, name_of(report.tally.overall_status()),
                                    report.tally.describe(), report.directory));
}

}  // namespace daisyflow
