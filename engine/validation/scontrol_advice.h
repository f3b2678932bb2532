// The commands that a validation prints for an admin, since by default it changes no node's state.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "model/run_plan.h"
#include "model/validation_result.h"
#include "validation/node_check_evidence.h"

namespace daisyflow {

// The nodes that users' jobs can reach through any partition that is up.
[[nodiscard]] std::set<std::string> nodes_open_to_users(const Cluster& cluster);

// The reason to give Slurm: one line, short enough for `sinfo -R`.
[[nodiscard]] std::string drain_reason(const Plan& plan, const NodeVerdict& node);

// Advises `daisyflow accept` if no node passed and all that failed are behind the earlier passes.
[[nodiscard]] std::vector<Advice> advice_to_accept(const Plan& plan, const ValidationResult& result,
                                                   const EvidenceTable& evidence_table);

// How to drain the failed nodes, and how to test drained ones. The cluster must have the partition.
[[nodiscard]] std::vector<Advice> advice_on(const Plan& plan, const ValidationResult& result,
                                            const Cluster& cluster);

}  // namespace daisyflow
