// Sizes the keeper job, which reads all of a run's results and writes its reports.
#pragma once

#include "model/run_plan.h"
#include "model/slurm_cluster.h"
#include "site/partitions_file.h"

namespace daisyflow {

// Gives the keepers of a large run more time and, if a node has enough, more memory. Those of other
// runs keep Slurm's default memory, which every site grants.
void size_keeper_job(Plan& plan, const Site& site, const Cluster& cluster);

}  // namespace daisyflow
