// Formats a node's devices, their peaks and the split of a workload as JSON.
#include "cli/views/device_list.h"
#include "hardware/devices/workload_split.h"
#include "model/metric_catalogue.h"
#include "report/json_values.h"

namespace daisyflow {
namespace {

Json figure(const std::string& key, const double* value, const std::string& reason) {
    Json json{{"value", value != nullptr ? Json(*value) : Json()},
              {"unit", find_metric_key(key)->unit}};
    if (value == nullptr) json["reason"] = reason;
    return json;
}

std::string why_no_peak(const NodeDevice& device, const std::string& key) {
    if (device.description.kind == "npu") return "its maker rates it in a narrower format only";
    if (device.on_bus) return "neither CUDA nor OpenCL sees it";
    if (key == "memory_bandwidth") return "no specification states it; add one to partitions.yaml";
    if (key == "flops_dp" && !device.description.has_fp64) return "it has no double precision";
    return device.peaks.clock > 0 ? "its architecture's rate is not known"
                                  : "its clock is not known";
}

Json peaks_of(const NodeDevice& device) {
    Json peaks;
    for (const std::string& key : device_rates)
        peaks[key] = figure(key, nullptr, why_no_peak(device, key));
    const Named<double> certain = device.peaks.ceilings();
    for (const auto& [key, value] : device.peaks.rates) {
        peaks[key] = figure(key, &value, "");
        if (lookup(certain, key) == nullptr) peaks[key]["guess"] = device.peaks.guess;
    }
    return peaks;
}

Json describe(const NodeDevice& device) {
    const gpu::Description& description = device.description;
    Json json{{"id", description.id},
              {"kind", description.kind},
              {"name", description.name},
              {"same_as", text_or_null(device.same_as)},
              {"pci", text_or_null(description.pci)},
              {"driver", text_or_null(description.driver)},
              {"chip", text_or_null(description.chip)},
              {"architecture", text_or_null(device.peaks.architecture.name)},
              {"compute_units", number_or_null(description.compute_units)},
              {"lanes", number_or_null(device.peaks.architecture.lanes)},
              {"lanes_are_guess", device.peaks.architecture.is_guess},
              {"clock", number_or_null(device.peaks.clock)},
              {"memory", number_or_null(description.memory)},
              {"peaks", peaks_of(device)}};
    if (const auto& found = device.on_bus) {
        json["bus"] = {{"type", found->bus}, {"address", found->address}, {"ids", found->ids}};
        if (found->rating)
            json["rating"] = {{"value", found->rating->value},
                              {"unit", found->rating->unit},
                              {"format", found->rated_format}};
    }
    for (const auto& [key, value] : device.measured)
        json["measured"][key] = figure(key, &value, "");
    for (const auto& [key, reason] : device.not_measured)
        json["measured"][key] = figure(key, nullptr, reason);
    return json;
}

}  // namespace

std::string json_devices(const DeviceList& device_list) {
    Json json{{"node", device_list.host},
              {"devices", Json::array()},
              {"absent", object_of(device_list.absent)}};
    for (const NodeDevice& device : device_list.devices)
        json["devices"].push_back(describe(device));
    if (device_list.is_measured) json["measured_cores"] = device_list.measured_cores;
    json["split"]["by"] = device_list.is_measured ? "measured" : "peaks";
    for (const std::string& key : device_rates) {
        const WorkloadSplit split = split_by(key, device_list);
        json["split"][key] = {{"shares", object_of(split.shares)},
                              {"left_out", object_of(split.left_out)},
                              {"is_guess", split.is_guess}};
    }
    return json_line(json) + '\n';
}

}  // namespace daisyflow
