// What daisyflow asks for without being told, and only where the site grants it: the memory of a
// node that a task has to itself, and the GPUs of a node that is validated.
#pragma once

#include "dispatch/dispatcher.h"

namespace daisyflow {

// Gives each exclusive group that names no memory as much as its partition allows. Slurm would
// give it only the site's default for its CPUs. It gives none that a QOS or association may hold
// back, or for which the site would move the job to another partition.
void add_default_memory(Plan& plan, const Cluster& cluster, Dispatcher& dispatcher);

// Takes that memory and those GPUs from the groups whose jobs Slurm would refuse with them. Returns
// whether it changed any.
[[nodiscard]] bool drop_refused_defaults(Plan& plan, Dispatcher& dispatcher);

}  // namespace daisyflow
