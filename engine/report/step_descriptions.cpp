#include "report/step_descriptions.h"

#include <fmt/core.h>

#include "base/text.h"
#include "base/units.h"
#include "model/plan_steps.h"

namespace daisyflow {
namespace {

bool is_named_by_a_case(const Report& report, const Build& step) {
    const std::string start = step.id + " failed";
    bool is_named = false;
    for (const Result& result : report.cases)
        is_named = is_named || result.reason.starts_with(start);
    return is_named;
}

}  // namespace

Strings describe_work_before_cases(const Plan& plan) {
    Strings parts;
    if (const std::size_t steps = prepare_steps(plan).size(); steps > 0)
        parts.push_back(counted(steps, "prepare step"));
    if (count_builds(plan) > 0) parts.push_back(counted(count_builds(plan), "build"));
    return parts;
}

std::string describe_steps(const Report& report) {
    const Plan& plan = *report.plan;
    Strings parts;
    for (std::size_t i = count_builds(plan); i < plan.builds.size(); ++i) {
        const Result& result = report.builds[i];
        std::string& part =
            parts.emplace_back(fmt::format("{} {}", plan.builds[i].id, name_of(result.status)));
        if (result.status == Status::passed)
            part.append(" in ").append(format_quantity(result.finished - result.started, "s"));
    }
    return join(parts, ", ");
}

std::vector<std::size_t> unreported_step_failures(const Report& report) {
    const Plan& plan = *report.plan;
    std::vector<std::size_t> indices;
    for (std::size_t i = count_builds(plan); i < plan.builds.size(); ++i) {
        const Status status = report.builds[i].status;
        if (!is_settled(status) || status == Status::passed) continue;
        const bool is_unreported = is_prepare_step(plan, i)
                                       ? status != Status::skipped && status != Status::cancelled &&
                                             !is_named_by_a_case(report, plan.builds[i])
                                       : report.tally.has_failed_finish;
        if (is_unreported) indices.push_back(i);
    }
    return indices;
}

bool concerns_known_failure(const Benchmark& benchmark, const Result& result) {
    return !benchmark.known_failure.empty() &&
           (result.status == Status::passed || result.reason.starts_with("known failure: "));
}

std::string describe_overrides(const Plan& plan) {
    Strings flags;
    flags.reserve(plan.overrides.size());
    for (const auto& [name, values] : plan.overrides)
        flags.push_back(fmt::format("--set {}={}", name, join(values, ",")));
    return join(flags, " ");
}

}  // namespace daisyflow
