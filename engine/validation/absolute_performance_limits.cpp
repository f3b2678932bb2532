#include "validation/absolute_performance_limits.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/units.h"
#include "model/work_kind.h"

namespace daisyflow {
namespace {

// Shares of a theoretical peak. That takes the highest clock, which a sound processor under a
// power limit does not hold, and counts no refresh or ECC traffic of the memory.
constexpr double least_share_as_a_rule = 0.5;
constexpr double least_of_cpu_arithmetic = 0.4;  // some models have half their design's FMA units
constexpr double least_of_few_cores = 0.2;

// B/s that any server core can draw, and that none can be counted on for.
constexpr double easy_bandwidth = 12e9;
constexpr double hard_bandwidth = 25e9;
constexpr double cores_of_a_server = 8;

constexpr double most_sag = 0.1;
constexpr double most_overheated = 0.01;

// 0 where the cores are too few to load the memory.
double least_share(const Metric& metric, const Pairs& circumstances) {
    if (lookup(circumstances, "gpu") != nullptr) return least_share_as_a_rule;
    if (metric.key != "memory_bandwidth") return least_of_cpu_arithmetic;
    const std::string* stated = lookup(circumstances, "cores");
    const double cores = stated != nullptr ? parse_number(*stated).value_or(1) : 1;
    if (*metric.peak > cores * hard_bandwidth) return 0;
    const bool fills_it = cores >= cores_of_a_server && *metric.peak <= cores * easy_bandwidth;
    return fills_it ? least_share_as_a_rule : least_of_few_cores;
}

// Where only the design of a core is known, there is a ceiling for each cycle.
const Metric* with_a_peak(const std::string& headline, const std::vector<Metric>& metrics) {
    static const Pairs per_cycle{{"flops_dp", "flop_dp_per_cycle"},
                                 {"flops_sp", "flop_sp_per_cycle"}};
    for (const std::string* key : {&headline, lookup(per_cycle, headline)}) {
        const Metric* metric = key != nullptr ? find_metric(metrics, *key) : nullptr;
        if (metric != nullptr && metric->value && metric->peak) return metric;
    }
    return nullptr;
}

bool is_meant_to_reach_the_ceiling(const Benchmark& benchmark, const Pairs& circumstances) {
    const bool may_be_small =
        lookup(benchmark.with, "size") != nullptr && lookup(circumstances, "gpu") != nullptr;
    return (benchmark.kernel == "peak_flops" || benchmark.kernel == "stream") &&
           lookup(benchmark.with, "isa") == nullptr && !may_be_small;
}

LimitCheck check_ceiling(const std::string& headline, const std::vector<Metric>& metrics,
                         const Pairs& circumstances) {
    const Metric* metric = with_a_peak(headline, metrics);
    if (metric == nullptr)
        return {.key = headline,
                .not_tested = "against a ceiling: that of this hardware is not known"};
    const double least = least_share(*metric, circumstances);
    if (least == 0)
        return {.key = headline,
                .not_tested = "against a ceiling: too few cores to load the memory"};
    LimitCheck check{.key = headline, .share_of_peak = *metric->value / *metric->peak};
    if (*check.share_of_peak < least) {
        check.fault = fmt::format("{:.0f}% of its ceiling of {} (the least is {:.0f}%)",
                                  100 * *check.share_of_peak,
                                  format_quantity(*metric->peak, metric->unit), 100 * least);
    }
    return check;
}

LimitCheck check_share(const Metric& metric, double most, const char* wording) {
    if (!metric.value)
        return {.key = metric.key,
                .not_tested = fmt::format("for '{}': {}", metric.key, metric.reason)};
    if (*metric.value <= most) return {metric.key};
    return {metric.key, fmt::format(fmt::runtime(wording), 100 * *metric.value)};
}

}  // namespace

std::vector<LimitCheck> check_limits(const Benchmark& benchmark, const std::string& headline,
                                     const std::vector<Metric>& metrics,
                                     const Pairs& circumstances) {
    std::vector<LimitCheck> checks;
    if (!work_kind(benchmark).measures_hardware) return checks;
    if (is_meant_to_reach_the_ceiling(benchmark, circumstances))
        checks.push_back(check_ceiling(headline, metrics, circumstances));
    if (const Metric* sag = find_metric(metrics, "sag"))
        checks.push_back(check_share(*sag, most_sag, "sagged by {:.0f}%"));
    if (const Metric* heat = find_metric(metrics, "overheated"))
        checks.push_back(
            check_share(*heat, most_overheated, "was throttled for {:.0f}% of the time"));
    std::erase_if(checks, [&](const LimitCheck& check) {
        return std::ranges::count(benchmark.expect, check.key, &Expectation::metric) > 0;
    });
    return checks;
}

}  // namespace daisyflow
