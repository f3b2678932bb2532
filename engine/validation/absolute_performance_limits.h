// What a kernel must reach on a sound node of any kind, so that one without peers can be judged.
#pragma once

#include <string>
#include <vector>

#include "model/benchmark.h"
#include "model/result.h"

namespace daisyflow {

struct LimitCheck {
    std::string key;
    std::string fault;       // "41% of its ceiling, ..."; empty if it is within the limit
    std::string not_tested;  // why there is no limit to hold it against
    std::optional<double> share_of_peak;
};

// A figure that the benchmark has its own `expect` for is left to that.
[[nodiscard]] std::vector<LimitCheck> check_limits(const Benchmark& benchmark,
                                                   const std::string& headline,
                                                   const std::vector<Metric>& metrics,
                                                   const Pairs& circumstances);

}  // namespace daisyflow
