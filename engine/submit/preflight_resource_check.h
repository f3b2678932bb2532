// Refuses what could never run on the cluster, before anything is queued.
#pragma once

#include "dispatch/slurm_dispatcher.h"
#include "model/run_plan.h"
#include "model/slurm_cluster.h"

namespace daisyflow {

// Holds each request of a fitted plan against the nodes' sizes, and then has Slurm judge it. Throws
// InputError if no node can meet it, and SystemError if too many are out of service.
void test_requests(const Plan& plan, const Cluster& cluster, const SlurmDispatcher& slurm);

}  // namespace daisyflow
