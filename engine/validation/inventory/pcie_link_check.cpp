// Checks that a device's PCI Express links are as wide and as fast as they should be.
//
// A link that is below what both of its ends offer may be faulty, or may be built that way. A slot
// can be wired with fewer lanes than its port has, and firmware can limit the speed. No file that a
// user may read tells which it is, but a comparison with like nodes does.
#include <fmt/core.h>

#include "validation/inventory/part_checks.h"

namespace daisyflow {
namespace {

constexpr const char* link_prefix = "PCIe ";

struct LinkProperty {
    const char* name;
    const char* feature;

    // The smallest share of what both ends offer that is often built in on purpose.
    double usual_share;
};

constexpr LinkProperty width{"width", ".link", 0.5};
constexpr LinkProperty speed{"speed", ".link_speed", 1};

// `owner` is the device, or a switch above it.
void check_link(const InventoryReader& inventory, const CheckedPart& device,
                const std::string& owner, const LinkProperty& property, const LinkCounts& counts,
                InventoryFindings& findings) {
    const std::string key = owner + property.feature;
    const std::string what = fmt::format("{}{} of {}", link_prefix, property.name, device.kind);
    if (const std::string why = inventory.why_unknown(key); !why.empty())
        add_new(findings.untested, fmt::format("{}: {}", what, why));
    const auto present = inventory.number(key);
    const auto offered = inventory.number(key + "_offered");
    if (!present || !offered) return;
    const std::string address = inventory.text(owner + ".address");
    const std::string name = fmt::format("{} at {}", what, address);
    assign(findings.versions, name, inventory.text(key));
    if (*present >= *offered) return;

    std::string text =
        fmt::format("{} {}has a PCIe link of {}, where both ends offer {}", device.place,
                    owner == device.id ? "" : "is behind a switch (" + address + ") that ",
                    inventory.text(key), inventory.text(key + "_offered"));
    int nodes = 0;  // that have this link, normally including the one under test
    int better = 0;
    int same = 0;
    if (const auto found = counts.find(name); found != counts.end()) {
        for (const auto& [value, count] : found->second) {
            nodes += count;
            if (value > *present) better += count;
            if (value == *present) same += count;
        }
    }
    bool is_fault = *present < property.usual_share * *offered;
    if (better > 0 && 2 * better >= nodes) {
        is_fault = true;
        text += " and like nodes reach more";
    } else if (nodes > 1 && same == nodes) {
        is_fault = false;
        text += "; like nodes have the same, so it may be built that way";
    } else if (!is_fault) {
        text += "; the slot may be wired that way";
        add_new(findings.untested, what + ": too few like nodes show how its slot is wired");
    }
    (is_fault ? device.faults_in(findings) : findings.warnings).push_back(text);
}

}  // namespace

void check_links(const InventoryReader& inventory, const CheckedPart& device,
                 const LinkCounts& of_like_nodes, InventoryFindings& findings) {
    for (const std::string& owner : inventory.owners_of("link")) {
        if (owner != device.id && !owner.starts_with(device.id + ".switch")) continue;
        for (const LinkProperty& property : {width, speed})
            check_link(inventory, device, owner, property, of_like_nodes, findings);
    }
}

bool is_link_figure(const std::string& name) {
    return name.starts_with(link_prefix);
}

}  // namespace daisyflow
