#include <fmt/core.h>
#include <unistd.h>

#include <set>

#include "base/pattern.h"
#include "base/suggestion.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "report/json.h"
#include "run/reporting.h"
#include "run/run.h"
#include "store/home.h"
#include "workflow/expansion.h"

namespace daisyflow::cli {
namespace {

// The ids and files of the logs that the pattern names; of all, if it is empty.
Pairs select_logs(const Report& report, const std::string& pattern) {
    const Plan& plan = *report.plan;
    Pairs logs;
    std::set<std::string> seen{""};
    bool matched = false;
    const auto add = [&](const std::string& id, const Result& result) {
        matched = true;
        if (seen.insert(result.log).second)
            logs.emplace_back(id, Path(report.directory) / result.log);
    };
    for (std::size_t i = 0; i < plan.builds.size(); ++i) {
        const std::string& id = plan.builds[i].id;
        if (pattern.empty() || pattern == "build" || matches_glob(pattern, id))
            add(id, report.builds[i]);
    }
    for (std::size_t i = 0; i < plan.cases.size(); ++i) {
        const Case& one = plan.cases[i];
        if (pattern.empty() || names_case(pattern, plan.benchmark_of(one), one.id))
            add(one.id, report.cases[i]);
    }
    if (matched) return logs;
    Strings names;
    for (const Benchmark& benchmark : plan.benchmarks) names.push_back(benchmark.full_name());
    throw InputError(
        fmt::format("run {} has no case '{}'; {}", plan.run, pattern, suggestion(pattern, names)));
}

}  // namespace

int logs(const Options& options) {
    // `logs solver` means the latest run: an id is digits, dashes and four hex digits.
    const bool names_run = options.run.find_first_of("0123456789") == 0 &&
                           options.run.find_first_not_of("0123456789abcdef-") == std::string::npos;
    const bool shifts = options.pattern.empty() && !names_run;
    const Run run(find_run(shifts ? "" : options.run));
    const Pairs selected = select_logs(make_report(run.plan(), run.directory(), run.standing()),
                                       shifts ? options.run : options.pattern);
    if (selected.empty()) tell("Nothing has been printed.");
    std::vector<LogText> texts;
    for (const auto& [id, file] : selected) {
        std::string text = read_if_present(file).value_or("");
        if (options.json) {
            texts.push_back({id, file, std::move(text)});
            continue;
        }
        if (selected.size() > 1) print(printable(fmt::format("==> {} <==\n", id)));
        print(::isatty(STDOUT_FILENO) != 0 ? printable(text) : text);
        if (selected.size() > 1 && !text.ends_with('\n')) print("\n");
    }
    if (options.json) print(json_logs(texts));
    return exit_ok;
}

}  // namespace daisyflow::cli
