// Builds the job request for a batch, and maps a job's token back to its batch.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "dispatch/dispatcher.h"
#include "store/run_directory.h"

namespace daisyflow {

// Returns the variables that login(1) and sbatch would set; the node's profile adds the rest.
// Inherited variables do not go through Slurm, because its database may store a job's environment.
[[nodiscard]] Environment login_environment(const std::string& slurm_conf,
                                            const Submitter& submitter);

// Returns the variables of this process that the plan's tasks inherit.
[[nodiscard]] Environment inherited_environment(const Plan& plan);

[[nodiscard]] std::string token_prefix(const Plan& plan);
[[nodiscard]] std::string token_of(const Plan& plan, std::size_t batch);
[[nodiscard]] std::optional<std::size_t> batch_of(const std::string& token);

// Returns null if the job belongs to a batch that `records` does not have.
[[nodiscard]] const BatchState* find_batch(const JobState& job, const RunRecords& records);

// A keeper asks for what the plan says, unless an earlier one had to ask for the same as a task.
[[nodiscard]] Batch next_keeper_batch(const Plan& plan, const RunRecords& records);

// Returns a keeper that asks for the same as the smallest task that Slurm has accepted, if any.
[[nodiscard]] std::optional<Batch> keeper_batch_like_task(const Plan& plan,
                                                          const RunRecords& records);

// Returns the number of the latest batch that is an alarm.
[[nodiscard]] std::optional<std::size_t> last_alarm(const RunRecords& records);

// Whether a job could not start with the memory that daisyflow had added by itself.
[[nodiscard]] bool has_met_memory_limit(const RunRecords& records);

[[nodiscard]] JobRequest request_for(const Plan& plan, const RunDirectory& directory,
                                     std::size_t number, const Batch& batch);

// The same as one job on any node, for asking Slurm about it before the run exists.
[[nodiscard]] JobRequest trial_request(const Plan& plan, const Batch& batch);

}  // namespace daisyflow
