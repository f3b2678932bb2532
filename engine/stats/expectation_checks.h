// Holds a case's figures against its `expect`, and against their ceilings.
#pragma once

#include <string>

#include "model/benchmark.h"
#include "model/result.h"

namespace daisyflow {

struct ExpectationResult {
    Strings unmet;  // a bound on a figure that is null is among them
    Strings warnings;
};

// A result that the program printed must keep to its bounds in every repetition; a time or a rate,
// and whatever daisyflow measured, as a median. An estimate raises no alarm: where it misses a
// bound, that is a warning.
[[nodiscard]] ExpectationResult check_expectations(const Benchmark& benchmark, const Part& measured,
                                                   const std::string& partition);

}  // namespace daisyflow
