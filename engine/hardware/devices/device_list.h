// Everything on this node that computes: its CPU, its CUDA and OpenCL devices, and its NPUs.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "hardware/devices/cuda_opencl_query.h"
#include "hardware/devices/pci_usb_scan.h"
#include "hardware/devices/theoretical_peaks.h"

namespace daisyflow {

struct NodeDevice {
    gpu::Description description;
    DevicePeaks peaks;

    // The id of an earlier device that is the same hardware, seen through another API or driver.
    std::string same_as;

    // Set for a device that only its bus shows, so that no kernel runs on it. That is an NPU
    // ("npu:0"), or a GPU that has no driver or is hidden from this process ("gpu:0").
    std::optional<BusDevice> on_bus;

    // By metric key: what the kernels reached, and why they reached nothing.
    Named<double> measured;
    Pairs not_measured;
};

struct DeviceList {
    std::string host;
    std::vector<NodeDevice> devices;  // the CPU, CUDA's, OpenCL's, and the rest
    Pairs absent;                     // why an API has no device
    bool has_fault = false;           // of a driver, or of a kernel's self-check
    bool is_measured = false;
    int measured_cores = 0;  // of the CPU: those that this process may use
};

// The rates that each device is listed with.
inline const Strings device_rates{"flops_sp", "flops_dp", "memory_bandwidth"};

// `listings` are by API.
[[nodiscard]] DeviceList device_list_of(const Named<ApiDevices>& listings,
                                        const Specifications& known);

// Asks CUDA and OpenCL for the listings.
[[nodiscard]] DeviceList find_node_devices(const Specifications& known);

}  // namespace daisyflow
