// `nodes: each` and `nodes: pairs`: the nodes that each of a benchmark's cases is pinned to.
#pragma once

#include <string>
#include <vector>

#include "model/benchmark.h"
#include "model/slurm_cluster.h"
#include "workflow/workflow.h"
#include "yaml/typed_fields.h"

namespace daisyflow {

// From `nodes`, or from `slurm.nodes` where that is one of its words, which it then takes out.
void read_placement(const Field& benchmark, BenchmarkDefinition& definition);

// One list for each case. Every node is in a pair; one that cannot be stands alone. A job is in a
// reservation or outside it, so the `reserved` nodes are paired with each other.
[[nodiscard]] std::vector<Strings> pinned_nodes_of(Placement placement,
                                                   const std::vector<ClusterNode>& nodes,
                                                   const Strings& reserved);

[[nodiscard]] std::string why_unpaired(const std::string& node,
                                       const std::vector<ClusterNode>& nodes, bool has_reservation);

}  // namespace daisyflow
