#include "analysis/expectations.h"

#include <fmt/core.h>

#include "base/units.h"

namespace daisyflow {
namespace {

std::string describe_miss(const Metric& metric, double value, const char* relation, double bound) {
    std::string found = format_quantity(value, metric.unit);
    std::string wanted = format_quantity(bound, metric.unit);
    if (found == wanted) {
        found = fmt::format("{}", value);
        wanted = fmt::format("{}", bound);
    }
    return fmt::format("{} is {}, {} of {}", metric.key, found, relation, wanted);
}

}  // namespace

Strings unmet_expectations(const std::vector<Expectation>& expectations, const Result& result,
                           const std::string& partition) {
    Strings unmet;
    for (const auto& expectation : expectations) {
        const double* min = for_partition(expectation.min, partition);
        const double* max = for_partition(expectation.max, partition);
        if (min == nullptr && max == nullptr) continue;
        const Metric* metric = result.find_metric(expectation.metric);
        if (metric == nullptr || !metric->value) {
            unmet.push_back(
                fmt::format("{} has an expectation but is unavailable: {}", expectation.metric,
                            metric == nullptr ? "it was not measured" : metric->reason));
        } else if (min != nullptr && *metric->value < *min) {
            unmet.push_back(
                describe_miss(*metric, *metric->value, "below the expected minimum", *min));
        } else if (max != nullptr && *metric->value > *max) {
            unmet.push_back(
                describe_miss(*metric, *metric->value, "above the expected maximum", *max));
        }
    }
    return unmet;
}

}  // namespace daisyflow
