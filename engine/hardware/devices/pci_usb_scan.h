// Finds GPUs and NPUs on the PCI and USB buses through sysfs, which works without their drivers.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/units.h"
#include "kernels/gpu/device_description.h"

namespace daisyflow {

struct BusDevice {
    std::string kind;  // "npu" or "gpu"
    std::string name;
    std::string bus;     // "pci" or "usb"
    std::string ids;     // of the vendor and the product: "1e52:401e"
    int most_lanes = 0;  // that its board wires to PCI Express, where its chip offers more

    // An NPU's speed as its maker rates it, in the narrow format that it is built for.
    std::optional<Quantity> rating;
    std::string rated_format;

    std::string address;  // "0000:3b:00.0", or USB's port: "2-1"
    std::string driver;   // the kernel's; empty if none has taken the device
};

// Lists the devices with known ids, and other GPUs that are meant to compute, sorted by address.
// The names of the latter include their ids.
[[nodiscard]] std::vector<BusDevice> find_bus_devices();

// AMD's OpenCL gives a GPU's address without its PCI domain, and a separate function for each
// partition of a GPU. This replaces such addresses among one API's devices with those on the bus.
[[nodiscard]] std::vector<gpu::Description> find_pci_domains(std::vector<gpu::Description> devices);

// The bandwidth in B/s, one way and after line coding, of the best link that both the device and
// its slot offer. The current link is no ceiling, because an idle GPU slows it down. Gives 0 if
// sysfs does not say.
[[nodiscard]] double pci_link_bandwidth(const std::string& address);

}  // namespace daisyflow
