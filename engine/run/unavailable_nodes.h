// Gives up the pinned jobs whose nodes are unavailable, so that they do not block a run.
#pragma once

#include <vector>

#include "dispatch/dispatcher.h"
#include "state/run_state.h"
#include "store/run_directory.h"

namespace daisyflow {

// Seconds that a busy scheduler may take to start a job on an idle node.
inline constexpr double least_wait_when_idle = 30;

// Whether a job of that resource group has to wait for the node.
[[nodiscard]] bool is_occupied(const ClusterNode& node, const ResourceGroup& shape);

// Removes the node's name from Slurm's pending reason, so that many jobs can share one message.
[[nodiscard]] std::string brief_reason(const std::string& reason);

// Returns Slurm's state if no job can start on the node, and otherwise an empty string.
[[nodiscard]] std::string why_out_of_service(const ClusterNode& node,
                                             const ClusterPartition& partition);

// Gives a job up at once if its node is drained or down, and otherwise after the plan's
// `node_wait`. A validation's builds count too. It asks the dispatcher only while such a job is
// pending. If every task is waiting for a node that other jobs occupy, it returns those nodes.
Strings give_up_unavailable_nodes(const Plan& plan, const RunDirectory& directory,
                                  const RunRecords& records, const RunState& run_state,
                                  const std::vector<JobState>& states, Dispatcher& dispatcher,
                                  double now);

}  // namespace daisyflow
