// Checks that a device's PCI Express links are as wide and as fast as they should be.
//
// A link that is below what both of its ends offer may be faulty, or may be built that way. A slot
// can be wired with fewer lanes than its port has, and firmware can limit the speed. No file that a
// user may read tells which it is, but a comparison with like nodes does.
#pragma once

#include "hardware/inventory_reader.h"
#include "validation/inventory/expected_hardware_check.h"

namespace daisyflow {

// Also adds each link's width and speed to `findings.versions`, so that the history stores them.
void check_links(const InventoryReader& inventory, const CheckedPart& device,
                 const LinkCounts& of_like_nodes, InventoryFindings& findings);

// Whether an entry of those versions describes a link. Only check_links() judges these.
[[nodiscard]] bool is_link_figure(const std::string& name);

}  // namespace daisyflow
