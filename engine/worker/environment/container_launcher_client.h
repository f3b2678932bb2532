// Runs a script through daisyflow-launcher, which times it inside a container or under a profiler.
#pragma once

#include <optional>

#include "worker/case_execution.h"

namespace daisyflow {

// `launch` must end up running `daisyflow-launcher run EXCHANGE`. Returns the script's outcome, or
// that of `launch` if it failed, or nothing if it succeeded without running the script.
[[nodiscard]] std::optional<Outcome> run_through_launcher(const Script& script,
                                                          const Launch& launch,
                                                          const Path& exchange,
                                                          const StartProcess& start);

}  // namespace daisyflow
