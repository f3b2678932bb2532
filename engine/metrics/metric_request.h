// What a benchmark asks of each source.
#pragma once

#include <string>

#include "model/metric_source_catalogue.h"

namespace daisyflow {

// A key is the GPU's if it has the prefix, or if the case runs on a GPU whose sources know it.
class MetricRequest {
public:
    MetricRequest(const Benchmark& benchmark, SourceChoice choice, bool runs_on_gpu);

    [[nodiscard]] const Benchmark& benchmark() const { return *benchmark_; }
    [[nodiscard]] bool runs_on_gpu() const { return runs_on_gpu_; }
    [[nodiscard]] bool is_gpu_metric(const std::string& key) const;

    // Whether the source measures this amount, which may have the prefix.
    [[nodiscard]] bool can_measure(const SourceKind& source, const std::string& base_metric) const;

    // Why `sources` rules it out for that amount; empty if it does not.
    [[nodiscard]] std::string why_excluded(const std::string& source,
                                           const std::string& base_metric) const;

    // The keys under which a figure of this source is filed: none, its name, that with the prefix.
    [[nodiscard]] Strings keys_for(const SourceKind& source, const std::string& name) const;

    // The CPU's or the GPUs' sources to read around the timed repetitions. A GPU's sources are read
    // even if no metric needs them, because they show whether it was throttled.
    [[nodiscard]] Strings wanted_meters(bool for_gpus) const;

    // Whether the case runs on a GPU, or asks for a GPU's metric.
    [[nodiscard]] bool involves_gpu() const;

private:
    const Benchmark* benchmark_;
    SourceChoice choice_;
    bool runs_on_gpu_;
    Strings keys_;  // those asked for, and the amounts behind them
};

}  // namespace daisyflow
