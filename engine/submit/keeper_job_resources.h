// The keeper that finishes a run reads all of its results and writes its reports.
#pragma once

#include "model/run_plan.h"
#include "model/slurm_cluster.h"
#include "site/partitions_file.h"

namespace daisyflow {

// Gives the keepers of a large run more time and, where a node has it, the memory that they need.
// Those of other runs keep Slurm's default memory, which any site grants.
void size_keeper_job(Plan& plan, const Site& site, const Cluster& cluster);

}  // namespace daisyflow
