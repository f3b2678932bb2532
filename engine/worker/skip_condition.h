// Runs a benchmark's `skip_if`.
#pragma once

#include "worker/case_scripts.h"

namespace daisyflow {

// Throws CaseStopped if the case is to be skipped, or if the script is broken.
void skip_if_asked(CaseScripts& scripts, Execution& execution);

}  // namespace daisyflow
