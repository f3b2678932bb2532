// Checks a case's figures against its `expect` and against their ceilings.
#pragma once

#include <string>

#include "model/benchmark.h"
#include "model/result.h"

namespace daisyflow {

struct ExpectationResult {
    Strings unmet;  // a bound on a figure that is null is among them
    Strings warnings;
};

// A printed result must be within its bounds in every repetition. For a time, a rate and whatever
// daisyflow measured, the median counts. An estimate that misses a bound only gives a warning.
[[nodiscard]] ExpectationResult check_expectations(const Benchmark& benchmark, const Part& measured,
                                                   const std::string& partition);

}  // namespace daisyflow
