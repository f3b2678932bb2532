// Whether a case's figures are what `expect` says they must be.
#pragma once

#include <string>
#include <vector>

#include "model/benchmark.h"
#include "model/result.h"

namespace daisyflow {

// One sentence for each bound that the median misses, or whose metric has no value.
[[nodiscard]] Strings unmet_expectations(const std::vector<Expectation>& expectations,
                                         const Result& result, const std::string& partition);

}  // namespace daisyflow
