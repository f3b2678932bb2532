// Refuses what could never run on the cluster, before anything is queued.
#pragma once

#include "dispatch/dispatcher.h"

namespace daisyflow {

// Compares each job request with the nodes' sizes, and then has Slurm test it. Throws InputError if
// no node can meet it, and SystemError if too many are out of service.
void test_requests(const Plan& plan, const Cluster& cluster, Dispatcher& dispatcher);

}  // namespace daisyflow
