// The repetitions of a user's command.
#pragma once

#include "metrics/collection.h"
#include "worker/case_scripts.h"

namespace daisyflow {

void measure_command(CaseScripts& scripts, Execution& execution, Collection& collection);

}  // namespace daisyflow
