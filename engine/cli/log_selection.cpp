#include "cli/log_selection.h"

#include <fmt/core.h>

#include <set>

#include "base/error.h"
#include "base/files.h"
#include "base/regex_and_glob.h"
#include "base/spelling_suggestion.h"
#include "workflow/case_selection.h"

namespace daisyflow {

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
        if (pattern.empty() || pattern_matches_case(pattern, plan.benchmark_of(one), one.id))
            add(one.id, report.cases[i]);
    }
    if (matched) return logs;
    Strings names;
    for (const Benchmark& benchmark : plan.benchmarks) names.push_back(benchmark.full_name());
    throw InputError(
        fmt::format("run {} has no case '{}'; {}", plan.run, pattern, suggestion(pattern, names)));
}

}  // namespace daisyflow
