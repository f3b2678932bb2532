// What each inventory of a validation is compared with: the node's first, and like nodes' links.
#pragma once

#include <map>
#include <string>

#include "validation/inventory/expected_hardware_check.h"
#include "validation/peer_history.h"

namespace daisyflow {

class ReferenceInventories {
public:
    ReferenceInventories(const Report& report, const PeerHistory& earlier);

    // `result` is one of the report's. What this gives points into both.
    [[nodiscard]] InventoryContext context_of(const Result& result) const;

private:
    std::map<std::string, const Result*> first_;  // by node
    std::map<std::string, LinkCounts> links_;     // by the model of CPU
};

}  // namespace daisyflow
