// A native kernel, run in a helper program so that its crash or hang is only that case's.
#pragma once

#include "metrics/collection.h"
#include "worker/case_scripts.h"

namespace daisyflow {

void measure_kernel(CaseScripts& scripts, Execution& execution, Collection& collection);

}  // namespace daisyflow
