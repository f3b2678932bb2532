// From a batch to what is asked of the dispatcher, and from a job's token back to its batch.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "dispatch/dispatcher.h"
#include "store/run_directory.h"

namespace daisyflow {

// What login(1) would set; the node's own profile does the rest. What a task inherits does not go
// through Slurm, whose database may keep a job's environment.
[[nodiscard]] Environment login_environment(const std::string& slurm_conf);

// Those of this process's variables that the plan's tasks inherit.
[[nodiscard]] Environment inherited_environment(const Plan& plan);

[[nodiscard]] std::string token_prefix(const Plan& plan);
[[nodiscard]] std::string token_of(const Plan& plan, std::size_t batch);
[[nodiscard]] std::optional<std::size_t> batch_of(const std::string& token);

[[nodiscard]] Batch keeper_batch(const Plan& plan);

[[nodiscard]] JobRequest request_for(const Plan& plan, const RunDirectory& directory,
                                     std::size_t number, const Batch& batch);

}  // namespace daisyflow
