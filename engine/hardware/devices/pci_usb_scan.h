// What sysfs, below system_root(), says of PCI and USB. It needs no driver of the devices.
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
    std::string bus;      // "pci" or "usb"
    std::string address;  // "0000:3b:00.0", or USB's port: "2-1"
    std::string ids;      // of the vendor and the product: "1e52:401e"
    std::string driver;   // the kernel's; empty if none has taken the device

    // An NPU's speed as its maker rates it, in the narrow format that it is built for.
    std::optional<Quantity> rating;
    std::string rated_format;

    int most_lanes = 0;  // that its board wires to PCI Express, where its chip offers more
};

// Those whose ids are known here, and other GPUs that are meant to compute, whose names then hold
// their ids. By address.
[[nodiscard]] std::vector<BusDevice> find_bus_devices();

// AMD's OpenCL gives a GPU's address without its domain, and each part of a partitioned GPU a
// function of its own. This gives those of one API's devices the addresses that the bus has.
[[nodiscard]] std::vector<gpu::Description> find_pci_domains(std::vector<gpu::Description> devices);

// B/s one way, after the line code, of the best link that the device and its slot both offer. The
// present link is no ceiling: an idle GPU slows it down. 0 if sysfs does not say.
[[nodiscard]] double pci_link_bandwidth(const std::string& address);

}  // namespace daisyflow
