#include "worker/command/visible_gpus.h"

#include <fmt/core.h>

#include "base/text.h"
#include "hardware/devices/theoretical_peaks.h"
#include "worker/case_execution.h"

namespace daisyflow {
namespace {

// A command's flop_dp includes what it did on the tensor cores.
Named<double> ceilings_of_command(const gpu::Description& device) {
    const DevicePeaks peaks = peaks_of(device);
    const Architecture& unit = peaks.architecture;
    Named<double> ceilings = peaks.ceilings();
    for (auto& [key, ceiling] : ceilings) {
        if (key == "flops_dp") ceiling *= std::max(1.0, unit.tensor_dp / unit.fma_dp);
    }
    return ceilings;
}

}  // namespace

std::string visible_devices_value(const std::string& device, const Environment& environment) {
    const auto colon = device.find(':');
    if (colon == std::string::npos) return "";
    std::string number = device.substr(colon + 1);
    const auto visible = resolver_for(environment)("CUDA_VISIBLE_DEVICES");
    if (!visible) return number;
    const Strings given = split(*visible, ",");
    if (std::stoul(number) < given.size()) return given[std::stoul(number)];
    throw CaseStopped(
        Status::skipped,
        fmt::format("there is no {}, since the task has {}; raise 'gpus' under 'slurm'", device,
                    counted(given.size(), "GPU")));
}

CommandGpus gpus_of_command(const Environment& environment, TaskContext& task) {
    const auto [entry, is_new] =
        task.gpus.try_emplace(resolver_for(environment)("CUDA_VISIBLE_DEVICES").value_or("all"));
    if (is_new) entry->second = list_devices("cuda", &environment);
    const auto& devices = entry->second.devices;
    CommandGpus gpus{
        .why_none = devices.empty() ? entry->second.why_none : "",
        .are_unknown = devices.empty() && environment.contains("CUDA_VISIBLE_DEVICES")};
    Strings names;
    for (const auto& device : devices) {
        gpus.pci.push_back(device.pci);
        names.push_back(device.name);
    }
    if (!devices.empty())
        gpus.circumstances = {{"gpu", join(names, ", ")}, {"driver", devices[0].driver}};
    if (devices.size() == 1) gpus.peaks = ceilings_of_command(devices[0]);
    return gpus;
}

}  // namespace daisyflow
