// Implements a workflow's `modules` key with Lmod or Environment Modules.
#pragma once

#include "worker/case_execution.h"

namespace daisyflow {

// `words` are what would follow `module load`: names, each followed by its variants. Throws
// CaseStopped unless all of them are loaded in the end.
void load_modules(const Strings& words, PreparedEnvironment& prepared, Execution& execution);

}  // namespace daisyflow
