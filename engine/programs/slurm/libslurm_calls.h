// Our few questions, put to libslurm. They compile against Slurm 22.05 to 26.05.
// Each throws Unreachable if the controller does not answer.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "dispatch/dispatcher.h"
#include "model/slurm_cluster.h"

namespace daisyflow::libslurm {

[[nodiscard]] Cluster describe_cluster();

// Unless the node has a reason that is not ours.
[[nodiscard]] DrainResult drain(std::string node, std::string reason);

// Why the request could never run; empty if it could, however long it might wait.
[[nodiscard]] std::string why_rejected(const JobRequest& request);

[[nodiscard]] std::optional<SubmitResult> submit(const JobRequest& request);
[[nodiscard]] std::vector<JobState> list_jobs();
void cancel(const std::string& job);
void requeue(std::string job);

// Whether the user has, or has just had, any job in the queue besides our keepers.
[[nodiscard]] bool has_other_jobs();

// For a call that has just failed.
[[noreturn]] void throw_unreachable();

}  // namespace daisyflow::libslurm
