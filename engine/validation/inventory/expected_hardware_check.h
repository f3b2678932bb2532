// What `kernel: inventory` found on a node, held against what the node is said to be.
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
    std::string id;     // in the features
    std::string kind;   // the same on like nodes: its model
    std::string place;  // tells an admin where to look
    bool only_warns = false;

    [[nodiscard]] Strings& faults_in(InventoryFindings& findings) const {
        return only_warns ? findings.warnings : findings.faults;
    }
};

// By a link's name among the `versions`: how many nodes reach each width or speed.
using LinkCounts = std::map<std::string, std::map<double, int>>;

// Null where there is nothing to compare with.
struct InventoryContext {
    const Pairs* first = nullptr;       // the features of the node's first inventory of this run
    const LinkCounts* links = nullptr;  // of like nodes, this one among them
};

// `record` is Slurm's, and null without Slurm.
[[nodiscard]] InventoryFindings check_inventory(const Result& result,
                                                const ExpectedHardware& described,
                                                const ClusterNode* record,
                                                const Specifications& known,
                                                const InventoryContext& context = {});

}  // namespace daisyflow
