#include "model/metric_source_catalogue.h"

#include <fmt/core.h>

#include <algorithm>

namespace daisyflow {

const std::vector<SourceKind>& source_kinds() {
    static const std::vector<SourceKind> table{
        {"clock",
         "the system's or a device's timer; CPU kernels time their cores' clock with it",
         {"runtime", "frequency", "cycles", "latency", "latency_cycles", "active_cores",
          "operations_per_lane_and_clock"},
         false},
        {"rusage", "the operating system's accounts", {"cpu_time", "max_rss"}, false},
        {"output", "what the program prints, through 'extract'", {}, false},
        {"analytic",
         "a native kernel's known work",
         {"flop_dp", "flop_sp", "flop", "memory_volume", "loads", "load_volume", "flop_fp16",
          "flop_tensor_fp16", "flop_tensor_bf16", "flop_tensor_tf32", "operations",
          "transfer_volume", "sag"}},
        {"rapl", "the energy counters of the CPU packages and their memory", {"energy"}},
        {"thermal",
         "the CPU's sensors in sysfs, during a burn-in",
         {"temperature", "overheated"},
         false},
        {"nvml",
         "the sensors of NVIDIA GPUs",
         {"energy", "frequency", "memory_frequency", "temperature", "throttled", "overheated"},
         true,
         true},
        {"cupti",
         "the counters of NVIDIA GPUs, in a pass of its own",
         {"flop_dp", "flop_sp", "memory_volume", "flop_fp16", "flop_tensor_fp16",
          "flop_tensor_bf16", "flop_tensor_tf32", "l1_volume", "l2_volume", "occupancy", "stalls",
          "gpu_time"},
         true,
         true},
        {"likwid",
         "the CPU's hardware counters, in passes of their own",
         {"flop_dp", "flop_sp", "flop", "memory_volume", "loads", "instructions", "cycles",
          "frequency", "energy"}},
        {"counted",
         "every executed instruction, under Valgrind in a pass of its own",
         {"flop_dp", "flop_sp", "flop", "loads", "instructions"}},
        {"modelled",
         "a simulation of this node's caches in that pass: an estimate",
         {"memory_volume"}},
        {"perf", "samples of where the time goes, for 'profiler: perf'", {}, false},
    };
    return table;
}

const SourceKind& source_kind(std::string_view name) {
    return *std::ranges::find(source_kinds(), name, &SourceKind::name);
}

Strings base_metrics_of(const std::string& key) {
    const std::string_view name = without_device(key);
    const MetricKey* known = find_metric_key(key);
    if (name == "runtime") return {};
    if (known == nullptr || known->numerator.empty()) return {key};
    const std::string prefix = key.substr(0, key.size() - name.size());
    Strings amounts{prefix + std::string(known->numerator)};
    if (known->denominator != "runtime")
        amounts.push_back(prefix + std::string(known->denominator));
    return amounts;
}

Strings sources_of(const std::string& key) {
    Strings amounts = base_metrics_of(key);
    amounts.push_back(key);
    Strings names;
    for (const SourceKind& kind : source_kinds()) {
        if (std::ranges::any_of(amounts, [&](const auto& one) { return contains(kind.keys, one); }))
            names.push_back(kind.name);
    }
    return names;
}

SourceChoice combine(const SourceChoice& site, const SourceChoice& own) {
    SourceChoice both{own.force.empty() ? site.force : own.force, site.forbid};
    both.forbid.insert(both.forbid.end(), own.forbid.begin(), own.forbid.end());
    // What the workflow forbids is no longer forced by the site, and so shuts out nothing else.
    std::erase_if(both.force, [&](const auto& name) { return contains(own.forbid, name); });
    return both;
}

std::string why_ruled_out(const SourceChoice& choice, const std::string& source,
                          std::string_view amount, bool is_on_gpu) {
    if (contains(choice.forbid, source)) return "it is forbidden under 'sources'";
    if (contains(choice.force, source)) return "";
    for (const SourceKind& other : source_kinds()) {
        const bool is_in_reach = other.name == "analytic" || other.is_for_gpus == is_on_gpu;
        if (is_in_reach && contains(choice.force, other.name) && contains(other.keys, amount))
            return fmt::format("'sources' forces {}", other.name);
    }
    return "";
}

}  // namespace daisyflow
