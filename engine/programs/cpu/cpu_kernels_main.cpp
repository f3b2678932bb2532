// daisyflow-cpu KERNEL name=value...: runs one CPU kernel for the worker, and prints the report of
// metrics/kernel_report.h.
#include <fmt/core.h>

#include "base/error.h"
#include "kernels/cpu/instruction_sets.h"
#include "kernels/cpu/kernel_factories.h"
#include "metrics/cpu_temperature.h"
#include "metrics/likwid/marker_api.h"
#include "model/kernel_catalogue.h"
#include "process/process_table.h"
#include "programs/cpu/per_core_and_numa_runs.h"
#include "programs/kernel_runner/burn_in_loop.h"

namespace daisyflow {
namespace {

std::unique_ptr<Kernel> make_kernel(const KernelRequest& request, const cpu::KernelConfig& config) {
    for (const cpu::KernelFactory& factory : cpu::kernel_factories) {
        if (factory.name == request.kernel) return factory.make(config);
    }
    throw InputError(fmt::format("there is no CPU kernel '{}'", request.kernel));
}

Meters meters_for(const KernelRequest& request) {
    Meters meters = request.meters({});
    if (auto markers = make_likwid_markers()) meters.push_back(std::move(markers));
    return meters;
}

void burn_in(const KernelRequest& request, const cpu::KernelConfig& config, KernelReport& report) {
    std::vector<BurnInLoad> loads;
    auto arithmetic = cpu::make_peak_flops(config, cpu::Precision::sp);
    auto memory = cpu::make_stream(config, cpu::StreamOp::triad);
    const auto flop = arithmetic->work().flop_sp;
    const auto volume = memory->work().memory_volume;
    loads.push_back({std::move(arithmetic), "flops_sp", flop});
    loads.push_back({std::move(memory), "memory_bandwidth", volume});
    CpuThermalSensors heat;
    run_burn_in(loads, request, meters_for(request), report, [&] { heat.sample(); });
    report.readings.push_back(heat.final_reading(report.seconds.front()));
    for (std::size_t core = 0; core < config.team.size(); ++core)
        report.cpus.push_back(config.team.cpu_of(core));
}

KernelReport measure(const cpu::Loops* loops, const KernelRequest& request,
                     const cpu::ThreadTeam& team) {
    const cpu::KernelConfig config{loops,
                                   team,
                                   request.count("iterations"),
                                   request.count("size"),
                                   {request.options.begin(), request.options.end()}};
    KernelReport report{
        .circumstances = {{"isa", loops->name}, {"threads", std::to_string(team.size())}}};
    if (kernel_kind(request.kernel).loads_devices_together) {
        burn_in(request, config, report);
    } else {
        const auto kernel = make_kernel(request, config);
        measure_repetitions(*kernel, request, meters_for(request), report);
    }
    return report;
}

KernelReport run_kernel(const KernelRequest& request) {
    const std::string isa = request.text("isa");
    auto choices = cpu::supported_loops();
    std::erase_if(choices,
                  [&](const cpu::Loops* loops) { return isa != "auto" && isa != loops->name; });
    if (choices.empty())
        return {.skipped = fmt::format("the processor of {} has no {}", host_name(), isa)};

    const cpu::Topology topology;
    if (!request.text("per").empty())
        return measure_cpu_parts(request, topology, std::bind_front(measure, choices.front()));
    const cpu::ThreadTeam team(topology, std::max<std::uint64_t>(1, request.count("threads")));
    return measure(choices.front(), request, team);
}

}  // namespace
}  // namespace daisyflow

int main(int argc, char** argv) {
    return daisyflow::kernel_main(argc, argv, daisyflow::run_kernel);
}
