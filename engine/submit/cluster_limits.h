// Fits a plan to the cluster that it is about to be submitted to.
#pragma once

#include "model/run_plan.h"
#include "model/slurm_cluster.h"
#include "site/partitions_file.h"

namespace daisyflow {

// Sets each target's limits, places the keeper, skips the cases that want more cores than their
// partition has, and marks the shapes whose tasks must take turns. Every target must be a partition
// of `cluster`. Throws SystemError for one that is out of service, and InputError for an unknown
// `keeper_partition`.
void apply_cluster_limits(Plan& plan, const Site& site, const Cluster& cluster);

}  // namespace daisyflow
