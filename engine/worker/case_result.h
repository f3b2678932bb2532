// Checks the measurements from each of a case's devices against `expect`, and sets its result.
#pragma once

#include <vector>

#include "worker/case_execution.h"

namespace daisyflow {

// With several parts, the case's own figures are those of the worst part. Throws CaseStopped if a
// part failed or misses an expectation.
void set_result_from_parts(std::vector<Part> parts, const Benchmark& benchmark,
                           const std::string& partition, Execution& execution);

}  // namespace daisyflow
