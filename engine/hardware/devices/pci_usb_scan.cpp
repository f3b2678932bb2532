#include "hardware/devices/pci_usb_scan.h"

#include <algorithm>
#include <span>

#include "base/text.h"
#include "hardware/cpu_identity.h"

namespace daisyflow {
namespace {

const std::vector<BusDevice> known_devices{
    {"npu", "Tenstorrent Wormhole n150", "pci", "1e52:401e", 0, Quantity{262e12, "FLOP/s"}, "fp8"},
    {"npu", "Axelera Metis", "pci", "1f9d:1100", 0, Quantity{214e12, "op/s"}, "int8"},
    {"npu", "Axelera Metis", "pci", "1f9d:11aa", 0, Quantity{214e12, "op/s"}, "int8"},
    {"npu", "Hailo-8L", "pci", "1e60:2864", 2, Quantity{13e12, "op/s"}, "int8"},
    {"npu", "Coral Edge TPU", "pci", "1ac1:089a", 0, Quantity{4e12, "op/s"}, "int8"},
    // A USB Coral has one id before its firmware is loaded, and another after.
    {"npu", "Coral Edge TPU", "usb", "1a6e:089a", 0, Quantity{4e12, "op/s"}, "int8"},
    {"npu", "Coral Edge TPU", "usb", "18d1:9302", 0, Quantity{4e12, "op/s"}, "int8"},
    {"gpu", "NVIDIA A10", "pci", "10de:2236"},
    {"gpu", "NVIDIA A16 or A2", "pci", "10de:25b6", 4},
    {"gpu", "NVIDIA L4", "pci", "10de:27b8"},
    {"gpu", "NVIDIA H100 SXM", "pci", "10de:2330"}};

std::string id_in(const Path& file) {
    const std::string text = lower_case(system_value(file));
    return text.starts_with("0x") ? text.substr(2) : text;
}

// Recognises a GPU that is not in the table, by the PCI class of 3D controllers or by a driver that
// can compute.
std::optional<BusDevice> other_gpu(const Path& device, const std::string& ids,
                                   const std::string& driver) {
    static const Pairs makers{{"10de", "NVIDIA"}, {"1002", "AMD"}, {"8086", "Intel"}};
    const std::string* maker = lookup(makers, ids.substr(0, 4));
    const std::string kind = id_in(device / "class").substr(0, 4);
    const bool computes = contains(Strings{"nvidia", "amdgpu", "i915", "xe"}, driver);
    if (maker == nullptr ||
        !(kind == "0302" || (computes && (kind.starts_with("03") || kind == "1200"))))
        return std::nullopt;
    return BusDevice{.kind = "gpu", .name = *maker + " GPU " + ids, .bus = "pci", .ids = ids};
}

void scan(const std::string& bus, const char* vendor_file, const char* product_file,
          std::vector<BusDevice>& found) {
    const Path folder = Path("sys/bus") / bus / "devices";
    for (const std::string& address : list_directory(system_root() / folder)) {
        const std::string ids =
            id_in(folder / address / vendor_file) + ":" + id_in(folder / address / product_file);
        const auto known = std::ranges::find_if(
            known_devices, [&](const BusDevice& one) { return one.bus == bus && one.ids == ids; });
        std::error_code no_driver;
        const std::string driver =
            std::filesystem::read_symlink(system_root() / folder / address / "driver", no_driver)
                .filename();
        // A virtual function is a share of a device that is listed too.
        if (path_exists(system_root() / folder / address / "physfn")) continue;
        auto device =
            known != known_devices.end() ? *known : other_gpu(folder / address, ids, driver);
        if (!device) continue;
        device->address = address;
        device->driver = driver;
        found.push_back(*device);
    }
}

}  // namespace

std::vector<BusDevice> find_bus_devices() {
    std::vector<BusDevice> found;
    scan("pci", "vendor", "device", found);
    scan("usb", "idVendor", "idProduct", found);
    return found;
}

std::vector<gpu::Description> find_pci_domains(std::vector<gpu::Description> devices) {
    const auto lacks_domain = [](const gpu::Description& device) {
        return device.vendor == "AMD" && device.pci.starts_with("0000:");
    };
    if (std::ranges::none_of(devices, lacks_domain)) return devices;
    // Gives ":02:00" for "0001:02:00.0".
    const auto slot_of = [](const std::string& address) {
        const auto start = address.find(':');
        return address.substr(start, address.find('.') - start);
    };
    const std::vector<BusDevice> on_buses = find_bus_devices();
    const std::vector<gpu::Description> given = devices;
    for (std::size_t i = 0; i < given.size(); ++i) {
        if (!lacks_domain(given[i])) continue;
        Strings addresses;
        for (const BusDevice& one : on_buses) {
            if (one.ids.starts_with("1002:") && slot_of(one.address) == slot_of(given[i].pci))
                addresses.push_back(one.address);
        }
        if (addresses.empty()) continue;
        // A driver lists the GPUs in the order of the bus, and the parts of each together.
        const auto is_alike = [&](const gpu::Description& other) {
            return other.pci == given[i].pci && other.driver == given[i].driver;
        };
        const std::size_t before = std::ranges::count_if(std::span(given).first(i), is_alike);
        const std::size_t alike = std::ranges::count_if(given, is_alike);
        devices[i].pci = addresses[before * addresses.size() / std::max(alike, addresses.size())];
    }
    return devices;
}

double pci_link_bandwidth(const std::string& address) {
    const Path device = Path("sys/bus/pci/devices") / address;
    const auto least_of_both = [&](const char* file) {
        const double own = system_number(device / file);
        const double of_slot = system_number(device / ".." / file);
        return of_slot > 0 ? std::min(own, of_slot) : own;
    };
    const double gigatransfers = least_of_both("max_link_speed");
    const double payload = gigatransfers <= 5    ? 8.0 / 10
                           : gigatransfers <= 32 ? 128.0 / 130
                                                 : 242.0 / 256;
    return gigatransfers * 1e9 * payload * least_of_both("max_link_width") / 8;
}

}  // namespace daisyflow
