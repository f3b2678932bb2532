// Fits a plan to the cluster, and refuses what could never run there before anything is queued.
#pragma once

#include "dispatch/slurm.h"
#include "hardware/partitions.h"
#include "model/cluster.h"
#include "model/plan.h"

namespace daisyflow {

// Sets each target's limits, skips the cases that want more cores than their partition has, and
// marks the shapes whose tasks must take turns. Every target must be a partition of `cluster`.
// Throws InputError for a request that no node can meet, and SystemError for a partition that is
// out of service.
void fit_to_cluster(Plan& plan, const Site& site, const Cluster& cluster);

// Has Slurm judge each request without queueing it. Throws InputError.
void test_requests(const Plan& plan, const SlurmDispatcher& slurm);

}  // namespace daisyflow
