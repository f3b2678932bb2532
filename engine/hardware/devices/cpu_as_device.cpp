#include "hardware/devices/cpu_as_device.h"

#include <algorithm>
#include <set>
#include <thread>

#include "base/units.h"
#include "hardware/cpu_identity.h"
#include "hardware/theoretical_ceilings.h"

namespace daisyflow {
namespace {

const Path cpu_folder = "sys/devices/system/cpu";

struct ProcessorCounts {
    int threads;
    int cores;
    int sockets;
};

ProcessorCounts count_processors() {
    std::set<std::string> cores;
    std::set<std::string> sockets;
    int threads = 0;
    for (const std::string& name : list_directory(system_root() / cpu_folder)) {
        const Path topology = cpu_folder / name / "topology";
        const std::string siblings = system_value(topology / "thread_siblings_list");
        if (siblings.empty()) continue;
        ++threads;
        cores.insert(siblings);
        sockets.insert(system_value(topology / "physical_package_id"));
    }
    if (threads > 0)
        return {threads, static_cast<int>(cores.size()), static_cast<int>(sockets.size())};
    threads = std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
    return {threads, threads, 1};
}

// Assumes two units for the widest vectors, as most server cores have.
Architecture guessed_core() {
    double lanes = has_cpu_flag("fma") ? 16 : 8;
    if (has_cpu_flag("avx512f")) lanes = 32;
    return {.name = "unknown", .lanes = lanes, .fma_dp = lanes / 2, .is_guess = true};
}

}  // namespace

NodeCpu describe_node_cpu(const Specifications& known) {
    const CpuIdentity identity = this_cpu();
    const ProcessorCounts counts = count_processors();
    NodeCpu cpu{{.id = "cpu",
                 .kind = "cpu",
                 .name = identity.describe(),
                 .compute_units = counts.cores,
                 .has_fp64 = true},
                guessed_core(),
                counts.threads};
    double& clock = cpu.description.clock;
    const Specification* stated = specification_of(identity, known);
    if (stated != nullptr && stated->flop_sp > 0) {
        cpu.core = {stated->design.empty() ? stated->name : stated->design, stated->flop_sp / 2,
                    stated->flop_dp / 2};
        // An Arm board may count each cluster of cores as a socket.
        const int sockets = stated->cores >= counts.cores ? 1 : counts.sockets;
        for (const Ceiling& ceiling : ceilings_of(*stated, {counts.cores, sockets})) {
            if (ceiling.key == "flops_sp") clock = ceiling.value / (counts.cores * stated->flop_sp);
            if (ceiling.key == "memory_bandwidth") cpu.description.memory_bandwidth = ceiling.value;
        }
    }
    if (clock == 0) clock = 1e3 * system_number(cpu_folder / "cpu0/cpufreq/cpuinfo_max_freq");
    cpu.has_highest_clock = clock > 0;
    if (clock == 0) clock = 1e6 * parse_number(cpuinfo_field("cpu MHz")).value_or(0);
    return cpu;
}

}  // namespace daisyflow
