// Drafts a partitions.yaml from what Slurm says about the cluster.
#pragma once

#include <string>
#include <vector>

#include "model/expected_hardware.h"
#include "model/slurm_cluster.h"

namespace daisyflow {

[[nodiscard]] std::string draft_partitions_file(const Cluster& cluster);

// A name as a YAML scalar, quoted where it has to be.
[[nodiscard]] std::string yaml_scalar(const std::string& text);

}  // namespace daisyflow
