// The commented first workflow that `init` writes.
#pragma once

#include <string>

#include "model/slurm_cluster.h"
#include "site/partitions_file.h"

namespace daisyflow {

// It names a partition that is in service, if there is a cluster. `schema` is for editors.
[[nodiscard]] std::string starter_workflow(const Site& site, const Cluster* cluster,
                                           const Path& schema);

}  // namespace daisyflow
