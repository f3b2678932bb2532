#include "validation/absolute_performance_limits.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/units.h"
#include "model/kernel_catalogue.h"
#include "model/work_kind.h"

namespace daisyflow {
namespace {

// The least shares of a theoretical peak. The peak assumes the highest clock, which a sound
// processor under a power limit does not sustain, and ignores the memory's refresh and ECC traffic.
constexpr double usual_least_share = 0.5;
constexpr double least_of_cpu_arithmetic = 0.4;  // some models have half their design's FMA units
constexpr double least_of_few_cores = 0.2;

// In B/s for each core: what any server core can draw, and what no core can be relied on to draw.
constexpr double reachable_bandwidth = 12e9;
constexpr double unreachable_bandwidth = 25e9;
constexpr double cores_of_a_server = 8;

constexpr double most_sag = 0.1;
constexpr double most_overheated = 0.01;

// Gives 0 if there are too few cores to load the memory.
double least_share(const Metric& metric, const Pairs& circumstances) {
    if (lookup(circumstances, "gpu") != nullptr) return usual_least_share;
    if (metric.key != "memory_bandwidth") return least_of_cpu_arithmetic;
    const std::string* stated = lookup(circumstances, "cores");
    const double cores = stated != nullptr ? parse_number(*stated).value_or(1) : 1;
    if (*metric.peak > cores * unreachable_bandwidth) return 0;
    const bool saturates_memory =
        cores >= cores_of_a_server && *metric.peak <= cores * reachable_bandwidth;
    return saturates_memory ? usual_least_share : least_of_few_cores;
}

// If only the design of a core is known, the figure per cycle has a peak and the rate has none.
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
    return kernel_kind(benchmark.kernel).reaches_ceiling &&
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
