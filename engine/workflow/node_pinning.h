// `nodes: each` and `nodes: pairs`: the nodes that each of a benchmark's cases is pinned to.
#pragma once

#include <string>
#include <vector>

#include "model/benchmark.h"
#include "model/slurm_cluster.h"
#include "workflow/workflow.h"
#include "yaml/typed_fields.h"

namespace daisyflow {

// Reads `nodes`. It also accepts `each`, `pairs` or `any` in `slurm.nodes`, and removes that entry.
void read_placement(const Field& benchmark, BenchmarkDefinition& definition);

// Returns one list of nodes for each case. A node that cannot be paired gets a list of its own. A
// job is either inside a reservation or outside it, so `reserved` nodes pair with each other.
[[nodiscard]] std::vector<Strings> pinned_nodes_of(Placement placement,
                                                   const std::vector<ClusterNode>& nodes,
                                                   const Strings& reserved);

[[nodiscard]] std::string why_unpaired(const std::string& node,
                                       const std::vector<ClusterNode>& nodes, bool has_reservation);

}  // namespace daisyflow
