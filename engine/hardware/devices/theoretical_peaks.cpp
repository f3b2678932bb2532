#include "hardware/devices/theoretical_peaks.h"

#include <algorithm>

#include "hardware/devices/cpu_as_device.h"
#include "hardware/devices/pci_usb_scan.h"
#include "hardware/theoretical_ceilings.h"

namespace daisyflow {
namespace {

// To OpenCL a CPU's compute unit is a hardware thread, and those of a core share its lanes. Its
// clock is the one that the system happened to show.
DevicePeaks cpu_peaks(const gpu::Description& device, const NodeCpu& cpu) {
    DevicePeaks peaks{cpu.core, cpu.description.clock > 0 ? cpu.description.clock : device.clock};
    if (!cpu.has_highest_clock) peaks.guess = "its clock is the present one, and may rise";
    if (device.id == cpu.description.id) return peaks;
    const double share = static_cast<double>(cpu.description.compute_units) / cpu.threads;
    peaks.architecture.lanes *= share;
    peaks.architecture.fma_dp *= share;
    return peaks;
}

double memory_bandwidth_of(const gpu::Description& device, const Specifications& known) {
    if (device.memory_bandwidth > 0) return device.memory_bandwidth;
    if (device.is_cpu() || device.shares_host_memory)
        return describe_node_cpu(known).description.memory_bandwidth;
    const Specification* named = find_specification(device.name, known);
    return named != nullptr && named->is_gpu ? named->memory_bandwidth : 0;
}

}  // namespace

Named<double> DevicePeaks::ceilings() const {
    Named<double> certain = rates;
    if (!guess.empty())
        std::erase_if(certain, [](const auto& rate) { return rate.first.starts_with("flops"); });
    return certain;
}

DevicePeaks peaks_of(const gpu::Description& device, const Specifications& known) {
    DevicePeaks peaks = device.is_cpu() ? cpu_peaks(device, describe_node_cpu(known))
                                        : DevicePeaks{gpu_architecture(device), device.clock};
    const Architecture& unit = peaks.architecture;
    if (unit.is_guess) peaks.guess = "the lanes of its architecture are not known";
    const double flop = device.compute_units * peaks.clock * 2;
    const bool is_card = !device.pci.empty() && !device.shares_host_memory;
    peaks.rates = {{"flops_sp", flop * unit.lanes},
                   {"flops_dp", device.has_fp64 ? flop * unit.fma_dp : 0},
                   {"flops_fp16", flop * unit.fma_fp16},
                   {"flops_tensor_fp16", flop * unit.tensor_fp16},
                   {"flops_tensor_bf16", flop * unit.tensor_fp16},
                   {"flops_tensor_tf32", flop * unit.tensor_fp16 / 2},
                   {"memory_bandwidth", memory_bandwidth_of(device, known)},
                   {"transfer_bandwidth", is_card ? pci_link_bandwidth(device.pci) : 0}};
    std::erase_if(peaks.rates, [](const auto& rate) { return rate.second <= 0; });
    return peaks;
}

}  // namespace daisyflow
