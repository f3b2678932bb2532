// From what each source saw, in each repetition or in a pass of its own, to a case's metrics.
#pragma once

#include <string>
#include <vector>

#include "metrics/meter_interface.h"
#include "metrics/metric_request.h"
#include "model/benchmark.h"
#include "model/result.h"

namespace daisyflow {

class MetricCollector {
public:
    explicit MetricCollector(const Benchmark& benchmark, SourceChoice choice = {},
                             bool runs_on_gpu = false)
        : metric_request_(benchmark, std::move(choice), runs_on_gpu) {}

    [[nodiscard]] const MetricRequest& metric_request() const { return metric_request_; }

    // One repetition's value of a key of the catalogue, or of an extracted figure. What the program
    // prints under a key stands in place of any other source's figure; otherwise the first source
    // stays.
    void add(const std::string& key, double value, const std::string& source);
    void add(const Reading& reading);

    // The value of a pass, which holds for every repetition. It replaces what was there.
    void set(const std::string& key, double value, const std::string& source,
             const std::string& note = "", bool is_sampled = false);

    // One more reason why there is no value for the key, nor for those derived from it.
    void explain(const std::string& key, const std::string& reason);
    void warn(const std::string& warning);

    // In the reasons, notes and warnings so far, where the sources cannot know the true remedy.
    void replace_advice(const std::string& wrong, const std::string& right);

    // Its samples so far; null if it has none.
    [[nodiscard]] const Metric* find(std::string_view key) const {
        return find_metric(measured_, key);
    }

    // The samples so far of the primary figure if that is measured directly, else of runtime.
    [[nodiscard]] std::vector<double> primary_samples() const;

    // Runtime first, then what was measured, what follows from that, and what was asked for in
    // vain: null, for `otherwise` unless explain() gave a better reason.
    [[nodiscard]] std::vector<Metric> metrics(const std::string& otherwise) const;

    [[nodiscard]] const Strings& warnings() const { return warnings_; }

    Pairs circumstances;

private:
    [[nodiscard]] const Extraction* extraction_of(const std::string& key) const;
    [[nodiscard]] Metric blank(const std::string& key) const;
    [[nodiscard]] Metric* place_for(const std::string& key, const std::string& source);
    [[nodiscard]] const Metric* factor(const std::string& prefix, std::string_view name) const;
    void derive(const std::string& prefix, const MetricKey& key, std::vector<Metric>& all) const;
    [[nodiscard]] std::string reason_for(const std::string& key) const;

    MetricRequest metric_request_;
    std::vector<Metric> measured_;
    Pairs reasons_;
    Strings warnings_;
};

}  // namespace daisyflow
