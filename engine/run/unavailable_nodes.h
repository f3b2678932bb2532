// Gives up the pinned jobs whose nodes are not to be had, so that none of them hangs a run.
#pragma once

#include <vector>

#include "dispatch/dispatcher.h"
#include "state/run_state.h"
#include "store/run_directory.h"

namespace daisyflow {

// Whether a job of that shape has to wait for the node.
[[nodiscard]] bool is_occupied(const ClusterNode& node, const ResourceGroup& shape);

// Slurm's reason for a pinned job's waiting, without the node's name, so that a thousand are one.
[[nodiscard]] std::string brief_reason(const std::string& reason);

// Slurm's state, where no job can start on the node; otherwise empty.
[[nodiscard]] std::string why_out_of_service(const ClusterNode& node,
                                             const ClusterPartition& partition);

// At once where a node is drained or down, and otherwise after the plan's `node_wait`. A
// validation's builds are given up likewise. Asks the dispatcher only while such a job is pending.
// Where every task is waiting for a node that others hold, it gives those nodes.
Strings give_up_unavailable_nodes(const Plan& plan, const RunDirectory& directory,
                                  const RunRecords& records, const RunState& run_state,
                                  const std::vector<JobState>& states, Dispatcher& dispatcher,
                                  double now);

}  // namespace daisyflow
