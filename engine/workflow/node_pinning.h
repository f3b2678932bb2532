// `nodes: each` and `nodes: pairs`: the nodes that each of a benchmark's cases is pinned to.
#pragma once

#include <string>
#include <vector>

#include "model/benchmark.h"
#include "model/slurm_cluster.h"
#include "workflow/node_constraint.h"
#include "workflow/workflow.h"
#include "yaml/typed_fields.h"

namespace daisyflow {

// Reads `nodes`. It also accepts `each`, `pairs` or `any` in `slurm.nodes`, and removes that entry.
void read_placement(const Field& benchmark, BenchmarkDefinition& definition);

// The nodes that one case is pinned to.
struct Pin {
    Strings nodes;
    std::string skip_reason;  // set if they lack the case's constraint
};

// Returns one pin for each case. A node that cannot be paired gets one of its own. A job is either
// inside a reservation or outside it, so `reserved` nodes pair with each other.
[[nodiscard]] std::vector<Pin> pinned_nodes_of(Placement placement,
                                               const std::vector<ClusterNode>& nodes,
                                               const Strings& reserved,
                                               const NodeConstraint& constraint);

[[nodiscard]] std::string why_unpaired(const std::string& node,
                                       const std::vector<ClusterNode>& nodes, bool has_reservation,
                                       bool has_constraint);

}  // namespace daisyflow
