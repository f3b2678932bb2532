#include "hardware/devices/workload_split.h"

#include <algorithm>

namespace daisyflow {
namespace {

double rate_of(const NodeDevice& device, const std::string& key, const DeviceList& device_list) {
    double best = 0;
    for (const NodeDevice& view : device_list.devices) {
        if (&view != &device && view.same_as != device.description.id) continue;
        const double* rate =
            lookup(device_list.is_measured ? view.measured : view.peaks.rates, key);
        if (rate != nullptr) best = std::max(best, *rate);
    }
    return best;
}

bool uses_host_memory(const gpu::Description& device) {
    return device.is_cpu() || (device.shares_host_memory && device.memory_bandwidth <= 0);
}

// One memory's bandwidth counts once, for the fastest device on it. The CPU is first, and wins
// ties.
std::string fastest_on_host_memory(const DeviceList& device_list) {
    std::string fastest;
    double best = -1;
    for (const NodeDevice& device : device_list.devices) {
        if (device.on_bus || !device.same_as.empty() || !uses_host_memory(device.description))
            continue;
        const double rate = rate_of(device, "memory_bandwidth", device_list);
        if (rate <= best) continue;
        best = rate;
        fastest = device.description.id;
    }
    return fastest;
}

std::string why_left_out(const gpu::Description& device, const std::string& key, double rate,
                         const DeviceList& device_list) {
    if (key == "memory_bandwidth" && uses_host_memory(device)) {
        const std::string fastest = fastest_on_host_memory(device_list);
        if (fastest != device.id && !device.is_cpu()) return "it shares the CPU's memory";
        if (fastest != device.id && rate > 0)
            return "it shares its memory with the faster " + fastest;
    }
    if (key == "flops_dp" && !device.has_fp64) return "it has no double precision";
    if (rate > 0) return "";
    return device_list.is_measured ? "it could not be measured"
                                   : "its peak is not known; --measure finds its rate";
}

}  // namespace

WorkloadSplit split_by(const std::string& key, const DeviceList& device_list) {
    WorkloadSplit split;
    double total = 0;
    for (const NodeDevice& device : device_list.devices) {
        if (device.on_bus || !device.same_as.empty()) continue;
        const double rate = rate_of(device, key, device_list);
        const std::string reason = why_left_out(device.description, key, rate, device_list);
        if (!reason.empty()) {
            split.left_out.emplace_back(device.description.id, reason);
            continue;
        }
        split.shares.emplace_back(device.description.id, rate);
        total += rate;
        const bool is_certain =
            device_list.is_measured || lookup(device.peaks.ceilings(), key) != nullptr;
        split.is_guess = split.is_guess || !is_certain;
    }
    for (auto& share : split.shares) share.second /= total;
    return split;
}

}  // namespace daisyflow
