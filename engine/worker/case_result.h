// From what was measured on each of a case's devices to its result.
#pragma once

#include <vector>

#include "worker/case_execution.h"

namespace daisyflow {

// With several parts, the case's own figures are those of the worst. Throws a Verdict if a part
// failed or misses an expectation.
void set_result_from_parts(std::vector<Part> parts, const Benchmark& benchmark,
                           Execution& execution);

}  // namespace daisyflow
