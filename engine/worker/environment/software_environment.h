// Makes `modules`, `container` and `conda` ready. Each is entered once per task and its environment
// noted; commands then start from that, so that none of the start-up is timed.
#pragma once

#include <string>

#include "model/benchmark.h"
#include "worker/case_execution.h"

namespace daisyflow {

// Where a case or build runs, before its `env` and `cwd`.
struct SoftwareRequest {
    const Software* software;
    const Pairs* parameters;
    Path workspace;        // on the host
    Path build_directory;  // empty if there is no build
    bool makes_conda = false;
};

[[nodiscard]] Path workspace_in(const Plan& plan, const Path& build_directory);

// Throws a Verdict if a tool is missing or fails.
[[nodiscard]] const PreparedEnvironment& prepare_environment(const SoftwareRequest& request,
                                                             Execution& execution);

// A script with the stage's environment, then `variables`, then `env` on top.
[[nodiscard]] Script make_script(const PreparedEnvironment& prepared, const std::string& text,
                                 const Pairs& variables, const Pairs& env, Execution& execution);

// Expands `$name` where a missing value would mean another experiment. Throws a Verdict.
[[nodiscard]] std::string expand_strictly(const std::string& key, const std::string& text,
                                          const Environment& environment);

}  // namespace daisyflow
