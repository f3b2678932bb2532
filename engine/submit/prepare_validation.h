// From what `validate` was told to a plan that is ready to run.
#pragma once

#include <optional>
#include <string>

#include "submit/prepare_runs.h"

namespace daisyflow {

struct ValidationRequest {
    std::string partition;  // may be empty where it is local
    std::string nodes;      // a hostlist; empty: all
    std::string reservation;
    std::string workflow;  // a file, or the name of one that comes with daisyflow
    std::optional<double> wait;
    bool drains = false;
    std::string drain_at_most;  // empty: the default
    bool local = false;         // becomes so where no Slurm is configured
};

// Of one run. Throws InputError or SystemError for what is wrong outside the files.
[[nodiscard]] PreparedRuns prepare_validation(ValidationRequest request);

}  // namespace daisyflow
