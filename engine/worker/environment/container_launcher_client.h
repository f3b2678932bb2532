// Our side of daisyflow-launcher, which starts and times a script behind another program.
#pragma once

#include <optional>

#include "worker/case_execution.h"

namespace daisyflow {

// `launch` must come to run `daisyflow-launcher run EXCHANGE`. The outcome is the script's own,
// unless `launch` failed; nothing if that succeeded without having run the script.
[[nodiscard]] std::optional<Outcome> run_through_launcher(const Script& script,
                                                          const Launch& launch,
                                                          const Path& exchange,
                                                          const StartProcess& start);

}  // namespace daisyflow
