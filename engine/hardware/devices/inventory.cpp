#include "hardware/devices/inventory.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/process_table.h"
#include "hardware/devices/node_cpu.h"
#include "model/kernel_catalogue.h"

namespace daisyflow {
namespace {

// Without a PCI address, devices of one name are paired off in order.
bool is_same(const gpu::Description& device, const NodeDevice& earlier,
             const Inventory& inventory) {
    const gpu::Description& other = earlier.description;
    if (device.is_cpu() || other.is_cpu()) return device.is_cpu() && other.is_cpu();
    // The partitions of one GPU share its address, and come from one driver.
    const bool is_one_driver =
        api_of(device.id) == api_of(other.id) && device.driver == other.driver;
    if (is_one_driver || !earlier.same_as.empty()) return false;
    const bool is_paired = std::ranges::any_of(inventory.devices, [&](const NodeDevice& one) {
        return one.same_as == other.id && one.description.driver == device.driver;
    });
    const bool has_addresses = !device.pci.empty() && !other.pci.empty();
    return !is_paired && (has_addresses ? device.pci == other.pci : device.name == other.name);
}

void add(gpu::Description device, const Specifications& known, Inventory& inventory) {
    const auto same = std::ranges::find_if(inventory.devices, [&](const NodeDevice& earlier) {
        return is_same(device, earlier, inventory);
    });
    std::string same_as;
    if (same != inventory.devices.end()) {
        same_as = same->description.id;
        device.memory_bandwidth = same->description.memory_bandwidth;
    }
    inventory.devices.push_back({device, peaks_of(device, known), same_as});
}

void add_from_buses(Inventory& inventory) {
    for (const BusDevice& found : find_bus_devices()) {
        const std::string pci = found.bus == "pci" ? found.address : "";
        const auto is_there = [&](const NodeDevice& one) { return one.description.pci == pci; };
        if (!pci.empty() && std::ranges::any_of(inventory.devices, is_there)) continue;
        const auto number = std::ranges::count_if(inventory.devices, [&](const NodeDevice& one) {
            return one.on_bus && one.on_bus->kind == found.kind;
        });
        inventory.devices.push_back({.description = {.id = fmt::format("{}:{}", found.kind, number),
                                                     .kind = found.kind,
                                                     .name = found.name,
                                                     .driver = found.driver,
                                                     .pci = pci},
                                     .on_bus = found});
    }
}

}  // namespace

Inventory inventory_of(const Named<DeviceListing>& listings, const Specifications& known) {
    Inventory inventory{host_name()};
    add(describe_node_cpu(known).description, known, inventory);
    for (const auto& [api, listing] : listings) {
        for (const gpu::Description& device : find_pci_domains(listing.devices))
            add(device, known, inventory);
        if (listing.devices.empty()) inventory.absent.emplace_back(api, listing.why_none);
        inventory.has_fault = inventory.has_fault || listing.is_fault;
    }
    add_from_buses(inventory);
    return inventory;
}

Inventory take_inventory(const Specifications& known, const Environment* environment) {
    return inventory_of({{"cuda", list_devices("cuda", environment)},
                         {"opencl", list_devices("opencl", environment)}},
                        known);
}

}  // namespace daisyflow
