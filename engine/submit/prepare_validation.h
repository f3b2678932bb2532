// Turns the arguments of `validate` into a plan that is ready to run.
#pragma once

#include <optional>
#include <string>

#include "submit/prepare_runs.h"

namespace daisyflow {

struct ValidationRequest {
    std::string partition;  // may be empty for a local validation
    std::string nodes;      // a hostlist; empty: all
    std::string reservation;
    std::string workflow;  // a file, or the name of one that comes with daisyflow
    SelectionFlags flags;
    std::optional<double> wait;
    bool drains = false;
    std::string drain_at_most;  // empty: the default
    bool local = false;         // also implied if no Slurm is configured
};

// Returns one run. Throws InputError or SystemError for errors that are not in the workflow file.
[[nodiscard]] PreparedRuns prepare_validation(ValidationRequest request);

}  // namespace daisyflow
