// What each inventory of a validation is compared with: the node's first inventory of the run, and
// the PCIe links of like nodes.
#pragma once

#include <map>
#include <string>

#include "validation/inventory/expected_hardware_check.h"
#include "validation/peer_history.h"

namespace daisyflow {

class ReferenceInventories {
public:
    ReferenceInventories(const Report& report, const PeerHistory& earlier);

    // `result` must be one of the report's. The context points into the report and into this
    // object.
    [[nodiscard]] InventoryContext context_of(const Result& result) const;

private:
    std::map<std::string, const Result*> first_;  // by node
    std::map<std::string, LinkCounts> links_;     // by the model of CPU
};

}  // namespace daisyflow
