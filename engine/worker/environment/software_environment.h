// Sets up `modules`, `container` and `conda` once per task and captures the resulting environment.
// Commands start from that environment, so none of the set-up is timed.
#pragma once

#include <string>

#include "model/benchmark.h"
#include "worker/case_execution.h"

namespace daisyflow {

// The software and the folders that a case or build asks for.
struct SoftwareRequest {
    const Software* software;
    const Pairs* parameters;
    Path workspace;        // on the host
    Path build_directory;  // empty if there is no build
    bool makes_conda = false;
};

[[nodiscard]] Path workspace_in(const Plan& plan, const Path& build_directory);

// Throws CaseStopped if a tool is missing or fails.
[[nodiscard]] const PreparedEnvironment& prepare_environment(const SoftwareRequest& request,
                                                             TaskContext& task,
                                                             Execution& execution);

// Returns a script whose environment is the prepared one, then `variables`, then `env` on top.
[[nodiscard]] Script make_script(const PreparedEnvironment& prepared, const std::string& text,
                                 const Pairs& variables, const Pairs& env, Execution& execution);

// Expands `$name` in the value of `key`. Throws CaseStopped if a variable is not set.
[[nodiscard]] std::string expand_strictly(const std::string& key, const std::string& text,
                                          const Environment& environment);

}  // namespace daisyflow
