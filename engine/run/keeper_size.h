// The keeper that finishes a run reads all of its results and writes its reports.
#pragma once

#include "hardware/partitions.h"
#include "model/cluster.h"
#include "model/plan.h"

namespace daisyflow {

// Gives the keepers of a large run more time and, where a node has it, the memory that they need.
// Those of other runs keep Slurm's default memory, which any site grants.
void enlarge_keeper(Plan& plan, const Site& site, const Cluster& cluster);

}  // namespace daisyflow
