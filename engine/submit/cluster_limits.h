// Applies the limits of the cluster to a plan that is about to be submitted.
#pragma once

#include "model/run_plan.h"
#include "model/slurm_cluster.h"
#include "site/partitions_file.h"

namespace daisyflow {

// Sets each partition's limits, places the keeper, skips the cases that need more cores than their
// partition has, and marks the resource groups whose tasks must take turns. Every partition must be
// in `cluster`. Throws SystemError if one is out of service, and InputError for an unknown
// `keeper_partition`.
void apply_cluster_limits(Plan& plan, const Site& site, const Cluster& cluster);

}  // namespace daisyflow
