// Checks that a node has the GPUs and NPUs that partitions.yaml and Slurm state.
#pragma once

#include "hardware/inventory_reader.h"
#include "model/expected_hardware.h"
#include "model/processor_specification.h"
#include "model/slurm_cluster.h"

namespace daisyflow {

// Gives, for each device that partitions.yaml names, its id and whether it is being brought up.
[[nodiscard]] Named<bool> count_accelerators(const InventoryReader& inventory,
                                             const ExpectedHardware& expected,
                                             const ClusterNode* record, const Specifications& known,
                                             InventoryFindings& findings);

}  // namespace daisyflow
