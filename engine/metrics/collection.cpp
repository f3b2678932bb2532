#include "metrics/collection.h"

#include <algorithm>
#include <cmath>

#include "analysis/statistics.h"

namespace daisyflow {

Metric Collection::blank(const std::string& key) const {
    const auto own = std::ranges::find(benchmark_->extract, key, &Extraction::name);
    if (own != benchmark_->extract.end()) return {key, own->unit, own->better};
    const MetricKey* known = find_metric_key(key);
    return known == nullptr ? Metric{key} : Metric{key, std::string(known->unit), known->better};
}

void Collection::add(const std::string& key, double value, const std::string& source) {
    auto found = std::ranges::find(measured_, key, &Named<Metric>::value_type::first);
    if (found == measured_.end()) found = measured_.emplace(measured_.end(), key, blank(key));
    found->second.samples.push_back(value);
    found->second.source = source;
}

void Collection::explain(const std::string& key, const std::string& reason) {
    assign(reasons_, key, reason);
}

std::vector<double> Collection::leading_samples() const {
    const Metric* metric = lookup(measured_, benchmark_->primary);
    if (metric == nullptr) metric = lookup(measured_, "runtime");
    return metric == nullptr ? std::vector<double>() : metric->samples;
}

std::vector<Metric> Collection::metrics(const std::string& otherwise) const {
    Named<Metric> all = measured_;
    for (const MetricKey& key : metric_keys()) {
        const Metric* numerator = lookup(measured_, key.numerator);
        const Metric* denominator = lookup(measured_, key.denominator);
        if (numerator == nullptr || denominator == nullptr || lookup(all, key.name) != nullptr)
            continue;
        // Sample by sample, so that the value is the median of true rates.
        Metric derived = blank(std::string(key.name));
        derived.source = numerator->source;
        for (std::size_t i = 0; i < numerator->samples.size(); ++i) {
            derived.samples.push_back(numerator->samples[i] / denominator->samples.at(i));
        }
        if (std::ranges::all_of(derived.samples, [](double rate) { return std::isfinite(rate); })) {
            all.emplace_back(derived.key, derived);
        }
    }
    std::vector<Metric> metrics;
    for (auto& [key, metric] : all) {
        metric.value = median(metric.samples);
        metrics.push_back(metric);
    }
    for (const auto& key : benchmark_->metrics) {
        if (lookup(all, key) != nullptr) continue;
        Metric& missing = metrics.emplace_back(blank(key));
        missing.reason = otherwise;
        const MetricKey& known = *find_metric_key(key);
        for (const std::string_view part :
             {known.denominator, known.numerator, std::string_view(key)}) {
            if (const std::string* reason = lookup(reasons_, part)) missing.reason = *reason;
        }
    }
    return metrics;
}

}  // namespace daisyflow
