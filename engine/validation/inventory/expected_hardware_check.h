// Compares what `kernel: inventory` found on a node with partitions.yaml and Slurm's record.
#pragma once

#include <map>
#include <string>

#include "base/named_values.h"
#include "hardware/inventory_reader.h"
#include "model/expected_hardware.h"
#include "model/processor_specification.h"
#include "model/result.h"
#include "model/slurm_cluster.h"

namespace daisyflow {

// The memory, an accelerator or an adapter.
struct CheckedPart {
    std::string id;     // its name in the features
    std::string kind;   // its model, which is the same on like nodes
    std::string place;  // tells an admin where to look
    bool only_warns = false;

    [[nodiscard]] Strings& faults_in(InventoryFindings& findings) const {
        return only_warns ? findings.warnings : findings.faults;
    }
};

// How many nodes reach each width or speed, by the link's name in InventoryFindings::versions.
using LinkCounts = std::map<std::string, std::map<double, int>>;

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
