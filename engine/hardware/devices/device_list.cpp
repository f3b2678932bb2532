#include "hardware/devices/device_list.h"

#include <fmt/core.h>

#include <algorithm>

#include "hardware/devices/cpu_as_device.h"
#include "model/kernel_catalogue.h"
#include "process/process_table.h"

namespace daisyflow {
namespace {

// Without a PCI address, devices of one name are paired off in order.
bool is_same(const gpu::Description& device, const NodeDevice& earlier,
             const DeviceList& device_list) {
    const gpu::Description& other = earlier.description;
    if (device.is_cpu() || other.is_cpu()) return device.is_cpu() && other.is_cpu();
    // The partitions of one GPU share its address, and come from one driver.
    const bool is_one_driver =
        api_of(device.id) == api_of(other.id) && device.driver == other.driver;
    if (is_one_driver || !earlier.same_as.empty()) return false;
    const bool is_paired = std::ranges::any_of(device_list.devices, [&](const NodeDevice& one) {
        return one.same_as == other.id && one.description.driver == device.driver;
    });
    const bool has_addresses = !device.pci.empty() && !other.pci.empty();
    return !is_paired && (has_addresses ? device.pci == other.pci : device.name == other.name);
}

void add(gpu::Description device, const Specifications& known, DeviceList& device_list) {
    const auto same = std::ranges::find_if(device_list.devices, [&](const NodeDevice& earlier) {
        return is_same(device, earlier, device_list);
    });
    std::string same_as;
    if (same != device_list.devices.end()) {
        same_as = same->description.id;
        device.memory_bandwidth = same->description.memory_bandwidth;
    }
    device_list.devices.push_back({device, peaks_of(device, known), same_as});
}

void add_from_buses(DeviceList& device_list) {
    for (const BusDevice& found : find_bus_devices()) {
        const std::string pci = found.bus == "pci" ? found.address : "";
        const auto is_there = [&](const NodeDevice& one) { return one.description.pci == pci; };
        if (!pci.empty() && std::ranges::any_of(device_list.devices, is_there)) continue;
        const auto number = std::ranges::count_if(device_list.devices, [&](const NodeDevice& one) {
            return one.on_bus && one.on_bus->kind == found.kind;
        });
        device_list.devices.push_back(
            {.description = {.id = fmt::format("{}:{}", found.kind, number),
                             .kind = found.kind,
                             .name = found.name,
                             .driver = found.driver,
                             .pci = pci},
             .on_bus = found});
    }
}

}  // namespace

DeviceList device_list_of(const Named<ApiDevices>& listings, const Specifications& known) {
    DeviceList device_list{host_name()};
    add(describe_node_cpu(known).description, known, device_list);
    for (const auto& [api, listing] : listings) {
        for (const gpu::Description& device : find_pci_domains(listing.devices))
            add(device, known, device_list);
        if (listing.devices.empty()) device_list.absent.emplace_back(api, listing.why_none);
        device_list.has_fault = device_list.has_fault || listing.is_fault;
    }
    add_from_buses(device_list);
    return device_list;
}

DeviceList find_node_devices(const Specifications& known) {
    return device_list_of({{"cuda", list_devices("cuda")}, {"opencl", list_devices("opencl")}},
                          known);
}

}  // namespace daisyflow
