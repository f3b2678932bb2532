// The sections of the HTML page. Each function returns markup, or nothing if the run has no data
// for it.
#pragma once

#include <string>
#include <vector>

#include "model/run_report.h"

namespace daisyflow::html {

// The result of a case or of one of its parts. If there are too many parts to show, it is the case,
// which has the figures of its worst part.
struct DeviceResult {
    std::size_t index = 0;  // of the case
    std::string part;       // "cuda:1"; empty for a whole case
    std::string place;      // the partition, the nodes that it is pinned to, and the part
    Status status = Status::passed;
    const std::vector<Metric>* metrics = nullptr;
    const Pairs* circumstances = nullptr;
    const Metric* primary = nullptr;  // null unless it has a value
};

struct PageData {
    const Report& report;
    std::vector<DeviceResult> results;

    [[nodiscard]] const Case& case_of(const DeviceResult& device_result) const {
        return report.plan->cases[device_result.index];
    }
    [[nodiscard]] const std::string& partition_of(const DeviceResult& device_result) const {
        return report.plan->target_of(case_of(device_result).shape).name;
    }
    [[nodiscard]] bool is_pinned(const DeviceResult& device_result) const {
        return !report.plan->shapes[case_of(device_result).shape].nodes.empty();
    }
    // Returns a remark if the result represents several parts, and otherwise nothing.
    [[nodiscard]] std::string hidden_parts_of(const DeviceResult& device_result) const {
        const std::size_t parts = report.cases[device_result.index].parts.size();
        return parts > 1 && device_result.part.empty()
                   ? "its worst of " + std::to_string(parts) + " parts"
                   : "";
    }
    [[nodiscard]] const Benchmark& benchmark_of(const DeviceResult& device_result) const {
        return report.plan->benchmark_of(case_of(device_result));
    }
};

[[nodiscard]] inline bool went_wrong(Status status) {
    return status == Status::failed || status == Status::timeout || status == Status::lost;
}

[[nodiscard]] std::string headline(const Report& report);
[[nodiscard]] std::string nodes_section(const PageData& page_data);
[[nodiscard]] std::string failure_summary_section(const PageData& page_data);
[[nodiscard]] std::string partitions_section(const PageData& page_data);
[[nodiscard]] std::string roofline_section(const PageData& page_data);
[[nodiscard]] std::string sweeps_section(const PageData& page_data);
[[nodiscard]] std::string speedups_section(const PageData& page_data);
[[nodiscard]] std::string history_section(const PageData& page_data);
[[nodiscard]] std::string numerics_section(const PageData& page_data);
[[nodiscard]] std::string inventory_section(const PageData& page_data);
[[nodiscard]] std::string profiles_section(const PageData& page_data);
[[nodiscard]] std::string cases_section(const PageData& page_data);
[[nodiscard]] std::string sources_section(const PageData& page_data);

}  // namespace daisyflow::html
