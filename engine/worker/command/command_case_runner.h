// Measures a case that runs a user's command: its warm-ups, timed repetitions and passes.
#pragma once

#include "worker/case_scripts.h"

namespace daisyflow {

[[nodiscard]] Measurement measure_command(CaseScripts& scripts, TaskContext& task,
                                          Execution& execution);

}  // namespace daisyflow
