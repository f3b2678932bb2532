// The calls that daisyflow makes to libslurm. They compile against Slurm 22.05 to 26.05. Each
// throws Unreachable if the controller does not answer.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "dispatch/dispatcher.h"
#include "model/slurm_cluster.h"

namespace daisyflow::libslurm {

[[nodiscard]] Cluster describe_cluster();

// Drains the node unless somebody else has set a reason for it.
[[nodiscard]] DrainResult drain(std::string node, std::string reason);

// Returns why the request could never run, or an empty string if it could after any wait.
[[nodiscard]] std::string why_rejected(const JobRequest& request);

[[nodiscard]] std::optional<SubmitResult> submit(const JobRequest& request);
[[nodiscard]] std::vector<JobState> list_jobs();
void cancel(const std::string& job);
void requeue(std::string job);

// Whether the user has, or has just had, any job in the queue besides daisyflow's keepers.
[[nodiscard]] bool has_other_jobs();

// Throws Unreachable with the errno of the call that has just failed.
[[noreturn]] void throw_unreachable();

}  // namespace daisyflow::libslurm
