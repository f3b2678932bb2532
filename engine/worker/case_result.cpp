#include "worker/case_result.h"

#include <algorithm>

#include "base/text.h"
#include "stats/expectation_checks.h"
#include "stats/speedups.h"

namespace daisyflow {
namespace {

const Part& worst_of(const std::vector<Part>& parts, const Benchmark& benchmark) {
    const auto cost = [&](const Part& part) {
        const Metric* metric =
            find_metric(part.metrics, primary_key(benchmark, {.metrics = part.metrics}));
        if (metric == nullptr || !metric->value) return -std::numeric_limits<double>::infinity();
        return metric->better == Better::higher ? -*metric->value : *metric->value;
    };
    return *std::ranges::max_element(parts, {}, cost);
}

// A count that is missing because the run or the task ends is not the program's fault.
Status status_for(const Strings& unmet, const Execution& execution) {
    const auto is_cut = [cause = execution.why_passes_are_cut()](const std::string& miss) {
        return miss.find(cause) != std::string::npos;
    };
    return std::ranges::all_of(unmet, is_cut) ? Status::timeout : Status::failed;
}

}  // namespace

void set_result_from_parts(std::vector<Part> parts, const Benchmark& benchmark,
                           const std::string& partition, Execution& execution) {
    Strings failures;
    Strings skips;
    for (Part& part : parts) {
        const std::string place = part.name.empty() ? "" : part.name + ": ";
        if (part.status == Status::passed) {
            const ExpectationResult checked = check_expectations(benchmark, part, partition);
            for (const auto& warning : checked.warnings) execution.warn(place + warning);
            part.reason = join(checked.unmet, "; ");
            if (!checked.unmet.empty()) part.status = status_for(checked.unmet, execution);
        }
        if (part.status != Status::passed)
            (part.status == Status::skipped ? skips : failures).push_back(place + part.reason);
    }
    Result& result = execution.result();
    const Part& worst = worst_of(parts, benchmark);
    result.metrics = worst.metrics;
    if (std::ranges::all_of(parts,
                            [&](const Part& part) { return part.features == worst.features; }))
        result.features = worst.features;
    for (const auto& [name, value] : worst.circumstances) assign(result.circumstances, name, value);
    const bool ran_out_of_time =
        std::ranges::count(parts, Status::timeout, &Part::status) == std::ssize(failures);
    const bool are_all_skipped = skips.size() == parts.size();
    if (!worst.name.empty()) result.parts = std::move(parts);
    if (!failures.empty())
        throw CaseStopped(ran_out_of_time ? Status::timeout : Status::failed, join(failures, "; "));
    if (are_all_skipped) throw CaseStopped(Status::skipped, join(skips, "; "));
    for (const auto& skip : skips) execution.warn("skipped " + skip);
}

}  // namespace daisyflow
