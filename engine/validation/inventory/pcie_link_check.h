// Whether a device's PCI Express links are as wide and as fast as they should be.
//
// A link that is short of what both of its ends offer may be faulty, or may be built that way: a
// slot can be wired with fewer lanes than its port has, and firmware can limit the speed. Nothing
// that a user may read tells which, but like nodes do.
#pragma once

#include "hardware/inventory_reader.h"
#include "validation/inventory/expected_hardware_check.h"

namespace daisyflow {

// Also adds each link's width and speed to the `versions`, which is how they are kept with a pass.
void check_links(const InventoryReader& inventory, const CheckedPart& device,
                 const LinkCounts& of_like_nodes, InventoryFindings& findings);

// Whether one of the `versions` is a link's, which only check_links() is to judge.
[[nodiscard]] bool is_link_figure(const std::string& name);

}  // namespace daisyflow
