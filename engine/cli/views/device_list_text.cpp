// Formats a node's devices, their peaks and the split of a workload as tables.
#include <fmt/core.h>

#include "base/text.h"
#include "cli/views/device_list.h"
#include "hardware/devices/workload_split.h"
#include "model/metric_catalogue.h"
#include "report/text_table.h"

namespace daisyflow {
namespace {

const Strings rate_titles{"FP32", "FP64", "bandwidth"};

TableColumns with_rate_columns(TableColumns columns) {
    for (const auto& title : rate_titles) columns.push_back({title, Cell::number});
    return columns;
}

std::string rate_text(double value, const std::string& key) {
    return format_quantity(value, find_metric_key(key)->unit);
}

Strings peak_row(const NodeDevice& device) {
    const gpu::Description& description = device.description;
    const DevicePeaks& peaks = device.peaks;
    Strings row{description.id, description.name};
    if (device.on_bus) return row;
    const Named<double> certain = peaks.ceilings();
    for (const std::string& key : device_rates) {
        if (const double* rate = lookup(peaks.rates, key)) {
            row.push_back(rate_text(*rate, key) + (lookup(certain, key) == nullptr ? "?" : ""));
        } else {
            row.emplace_back(key == "flops_dp" && !description.has_fp64 ? "none" : "unknown");
        }
    }
    row.push_back(fmt::format("{} x {:g}{}", description.compute_units, peaks.architecture.lanes,
                              peaks.architecture.is_guess ? "?" : ""));
    row.push_back(peaks.clock > 0 ? format_quantity(peaks.clock, "Hz") : "unknown");
    return row;
}

std::string bus_remark(const BusDevice& device) {
    const std::string place = fmt::format(
        "{} {} at {}, {}", device.bus == "pci" ? "PCI" : "USB", device.ids, device.address,
        device.driver.empty() ? "no driver" : "driver " + device.driver);
    if (!device.rating) return place + "; neither CUDA nor OpenCL sees it";
    return fmt::format("{}; rated at {:g} T{} in {}", place, device.rating->value / 1e12,
                       device.rating->unit, device.rated_format);
}

std::string remarks_on(const DeviceList& device_list) {
    Pairs remarks;
    for (const NodeDevice& device : device_list.devices) {
        const std::string& id = device.description.id;
        if (!device.same_as.empty())
            remarks.emplace_back(id, "the same hardware as " + device.same_as);
        if (!device.peaks.guess.empty())
            remarks.emplace_back(id, "? marks a guess: " + device.peaks.guess);
        if (device.on_bus) remarks.emplace_back(id, bus_remark(*device.on_bus));
    }
    for (const auto& [api, reason] : device_list.absent) remarks.emplace_back(api, reason);
    return remarks.empty() ? "" : "\n" + format_remarks(remarks);
}

std::string measured_section(const DeviceList& device_list) {
    std::vector<Strings> rows;
    Pairs remarks;
    for (const NodeDevice& device : device_list.devices) {
        if (device.on_bus) continue;
        Strings& row = rows.emplace_back(Strings{device.description.id});
        const Named<double> ceilings = device.peaks.ceilings();
        for (const std::string& key : device_rates) {
            const double* rate = lookup(device.measured, key);
            const double* peak = lookup(ceilings, key);
            row.push_back(rate != nullptr ? rate_text(*rate, key) : "-");
            if (rate != nullptr && peak != nullptr)
                row.back() += fmt::format(" ({:.1f}%)", 100 * *rate / *peak);
        }
        for (const auto& [key, reason] : device.not_measured)
            remarks.emplace_back(device.description.id, fmt::format("no {}: {}", key, reason));
    }
    return fmt::format("\nReached by peak_flops and stream's triad, with {} of the CPU:\n{}{}",
                       counted(device_list.measured_cores, "core"),
                       format_table(with_rate_columns({{"device", Cell::key}}), rows),
                       format_remarks(remarks));
}

std::string split_section(const DeviceList& device_list) {
    std::vector<Strings> rows;
    for (const NodeDevice& device : device_list.devices) {
        if (!device.on_bus && device.same_as.empty()) rows.push_back({device.description.id});
    }
    Pairs remarks;
    for (std::size_t column = 0; column < device_rates.size(); ++column) {
        const WorkloadSplit split = split_by(device_rates[column], device_list);
        for (Strings& row : rows) {
            const double* share = lookup(split.shares, row.front());
            row.push_back(share == nullptr
                              ? "-"
                              : fmt::format("{:.1f}%{}", 100 * *share, split.is_guess ? "?" : ""));
        }
        for (const auto& [id, reason] : split.left_out)
            remarks.emplace_back(id,
                                 fmt::format("no share by {}: {}", rate_titles[column], reason));
    }
    return fmt::format("\nShares of a workload, by what limits it, in proportion to {}:\n{}{}",
                       device_list.is_measured ? "what was reached" : "the peaks",
                       format_table(with_rate_columns({{"device", Cell::key}}), rows),
                       format_remarks(remarks));
}

}  // namespace

std::string text_devices(const DeviceList& device_list) {
    TableColumns columns = with_rate_columns({{"device", Cell::key}, {"name", Cell::text}});
    columns.insert(columns.end(), {{"units x lanes", Cell::number, Priority::low},
                                   {"clock", Cell::number, Priority::low}});
    std::vector<Strings> rows;
    for (const NodeDevice& device : device_list.devices) rows.push_back(peak_row(device));
    return format_table(columns, rows) + remarks_on(device_list) +
           (device_list.is_measured ? measured_section(device_list) : "") +
           split_section(device_list);
}

}  // namespace daisyflow
