// `container`, through Apptainer.
#pragma once

#include <string>

#include "worker/case_execution.h"

namespace daisyflow {

inline constexpr const char* container_workspace = "/workspace";

// The arguments that start a program in `image`, with `stage.workspace` at /workspace. An image
// from a registry is fetched once for the run. Throws a Verdict if there is no Apptainer.
[[nodiscard]] Strings container_arguments(const std::string& image,
                                          const PreparedEnvironment& prepared,
                                          Execution& execution);

// Has the launcher run the script inside its stage's container. The outcome and the seconds are
// the script's own, unless the launcher could not do its part.
[[nodiscard]] Outcome run_in_container(const Script& script, const Path& exchange,
                                       const StartProcess& start);

}  // namespace daisyflow
