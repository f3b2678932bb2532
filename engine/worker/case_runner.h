// One case, from its setup to its result.
#pragma once

#include <cstddef>

#include "worker/case_execution.h"

namespace daisyflow {

// Throws a Verdict, or Interrupted.
void run_case(std::size_t index, Execution& execution);

}  // namespace daisyflow
