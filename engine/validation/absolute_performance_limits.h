// The limits that a kernel must meet on any sound node, so that a node without peers can be judged.
#pragma once

#include <string>
#include <vector>

#include "model/benchmark.h"
#include "model/result.h"

namespace daisyflow {

struct LimitCheck {
    std::string key;
    std::string fault;       // "41% of its ceiling, ..."; empty if it is within the limit
    std::string not_tested;  // why there is no limit to compare it with
    std::optional<double> share_of_peak;
};

// Leaves out any figure for which the benchmark has an `expect`.
[[nodiscard]] std::vector<LimitCheck> check_limits(const Benchmark& benchmark,
                                                   const std::string& headline,
                                                   const std::vector<Metric>& metrics,
                                                   const Pairs& circumstances);

}  // namespace daisyflow
