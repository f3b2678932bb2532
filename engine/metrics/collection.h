// From what each source saw in each repetition to a case's metrics.
#pragma once

#include <string>
#include <vector>

#include "model/benchmark.h"
#include "model/result.h"

namespace daisyflow {

class Collection {
public:
    explicit Collection(const Benchmark& benchmark) : benchmark_(&benchmark) {}

    // One repetition's value of a key of the catalogue, or of an extracted figure.
    void add(const std::string& key, double value, const std::string& source);

    // Why there is no value for the key, nor for those derived from it.
    void explain(const std::string& key, const std::string& reason);

    // The samples so far of the primary figure if that is measured directly, else of runtime.
    [[nodiscard]] std::vector<double> leading_samples() const;

    // Runtime first, then what was measured, what follows from that, and what was asked for in
    // vain: null, for `otherwise` unless explain() gave a better reason.
    [[nodiscard]] std::vector<Metric> metrics(const std::string& otherwise) const;

private:
    [[nodiscard]] Metric blank(const std::string& key) const;

    const Benchmark* benchmark_;
    Named<Metric> measured_;
    Pairs reasons_;
};

}  // namespace daisyflow
