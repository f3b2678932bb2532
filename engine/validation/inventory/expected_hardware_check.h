// Compares what `kernel: inventory` found on a node with partitions.yaml and Slurm's record.
#pragma once

#include "model/expected_hardware.h"
#include "model/processor_specification.h"
#include "model/result.h"
#include "model/slurm_cluster.h"
#include "validation/inventory/part_checks.h"

namespace daisyflow {

// A member is null if there is nothing to compare with.
struct InventoryContext {
    const Pairs* first = nullptr;       // the features of the node's first inventory of this run
    const LinkCounts* links = nullptr;  // of like nodes, this one among them
};

// `record` is Slurm's, and null without Slurm.
[[nodiscard]] InventoryFindings check_inventory(const Result& result,
                                                const ExpectedHardware& expected,
                                                const ClusterNode* record,
                                                const Specifications& known,
                                                const InventoryContext& context = {});

}  // namespace daisyflow
