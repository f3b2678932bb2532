#include "programs/cpu/per_core_and_numa_runs.h"

#include <algorithm>

#include "base/time.h"
#include "kernels/cpu/kernel_factories.h"
#include "stats/sample_statistics.h"

namespace daisyflow {
namespace {

// Keeps the total time short on hundreds of cores. The warm-up lets an idle core's clock rise.
void shorten_for_single_cores(KernelRequest& request) {
    if (request.count("measurements") == 0)
        assign<std::string>(request.options, "measurements", "5");
    if (request.count("warmup") == 0) assign<std::string>(request.options, "warmup", "1");
    for (const cpu::KernelFactory& factory : cpu::kernel_factories) {
        if (factory.name == request.kernel && request.count("iterations") == 0)
            assign(request.options, "iterations", std::to_string(factory.iterations_per_core));
    }
}

KernelReport measure_group(const cpu::CoreGroup& group, const KernelRequest& request,
                           const cpu::Topology& topology, const TeamMeasurement& measure) {
    std::vector<std::size_t> cores = group.cores;
    cores.resize(std::clamp<std::size_t>(request.count("threads"), 1, cores.size()));
    topology.take_memory_from(group);
    KernelReport part =
        attempt_kernel([&] { return measure(request, cpu::ThreadTeam(topology, cores)); });
    part.name = group.name;
    for (const std::size_t core : cores) part.cpus.push_back(topology.cpu_of(core));
    part.sockets = cores.size() == group.cores.size() ? group.sockets : 0;
    if (!group.kind.empty()) part.circumstances.emplace_back("core_kind", group.kind);
    return part;
}

// A core is measured for only a few milliseconds, which one daemon can disturb. Slow cores are
// therefore measured again: only a core that is really slow will be slow twice.
void measure_slow_cores_again(std::vector<KernelReport>& parts,
                              const std::vector<cpu::CoreGroup>& groups,
                              const std::function<KernelReport(const cpu::CoreGroup&)>& measure) {
    constexpr double slow_factor = 1.05;
    constexpr std::size_t most_again = 16;
    const auto seconds_of = [&](std::size_t i) { return median(parts[i].seconds); };
    std::vector<std::pair<double, std::size_t>> slow_cores;
    for (std::size_t i = 0; i < parts.size(); ++i) {
        std::vector<double> of_its_kind;
        for (std::size_t k = 0; k < parts.size(); ++k) {
            if (!parts[k].seconds.empty() && groups[k].kind == groups[i].kind)
                of_its_kind.push_back(seconds_of(k));
        }
        if (!parts[i].seconds.empty() && seconds_of(i) > slow_factor * median(of_its_kind))
            slow_cores.emplace_back(-seconds_of(i) / median(of_its_kind), i);
    }
    std::ranges::sort(slow_cores);
    slow_cores.resize(std::min(slow_cores.size(), most_again));
    for (const auto& [slowdown, i] : slow_cores) {
        KernelReport again = measure(groups[i]);
        if (again.seconds.empty() || median(again.seconds) < seconds_of(i))
            parts[i] = std::move(again);
    }
}

}  // namespace

KernelReport measure_cpu_parts(KernelRequest request, const cpu::Topology& topology,
                               const TeamMeasurement& measure) {
    const bool is_per_core = request.text("per") == "core";
    const std::size_t cores =
        request.count("cores") > 0 ? request.count("cores") : topology.cores();
    const auto groups = is_per_core ? topology.single_cores(cores) : topology.domains(cores);
    if (is_per_core) shorten_for_single_cores(request);
    const auto measure_one = [&](const cpu::CoreGroup& group) {
        return measure_group(group, request, topology, measure);
    };
    if (const auto only = std::ranges::find(groups, request.text("part"), &cpu::CoreGroup::name);
        only != groups.end())
        return measure_one(*only);
    const double duration = request.number("duration");
    if (static_cast<double>(groups.size()) * duration > request.deadline - steady_time()) {
        return {.failed =
                    std::to_string(groups.size()) +
                    " parts take their 'duration' in turn, which does not fit; raise 'timeout'"};
    }
    KernelReport report;
    for (const cpu::CoreGroup& group : groups) report.parts.push_back(measure_one(group));
    for (int round = 0; round < 2 && is_per_core && duration == 0; ++round)
        measure_slow_cores_again(report.parts, groups, measure_one);
    return report;
}

}  // namespace daisyflow
