// A case whose work is one of the user's commands.
#pragma once

#include "worker/case_scripts.h"

namespace daisyflow {

[[nodiscard]] Part measure_command(CaseScripts& scripts, Execution& execution);

}  // namespace daisyflow
