// Finds the smallest request for a keeper that the site's rules accept.
#pragma once

#include "dispatch/dispatcher.h"
#include "dispatch/slurm_qos_minimums.h"
#include "site/partitions_file.h"

namespace daisyflow {

// Refines `plan.keeper`, after the requests of the run's tasks have passed their test. If Slurm
// refuses a keeper of one CPU, it starts from a task's request and leaves out what it can. Throws
// InputError if Slurm refuses the keepers' own settings in partitions.yaml, and Unreachable.
void fit_keeper_request(Plan& plan, const Site& site, const Cluster& cluster,
                        const QosMinimums& minimums, Dispatcher& dispatcher);

}  // namespace daisyflow
