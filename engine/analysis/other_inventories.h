// What each inventory of a validation is compared with: the node's first, and like nodes' links.
#pragma once

#include <map>
#include <string>

#include "analysis/earlier_passes.h"
#include "analysis/inventory_checks.h"

namespace daisyflow {

class OtherInventories {
public:
    OtherInventories(const Report& report, const EarlierPasses& earlier);

    // `result` is one of the report's. What this gives points into both.
    [[nodiscard]] InventoryContext context_of(const Result& result) const;

private:
    std::map<std::string, const Result*> first_;  // by node
    std::map<std::string, LinkCounts> links_;     // by the model of CPU
};

}  // namespace daisyflow
