#include "hardware/devices/cpu_as_device.h"

#include <algorithm>
#include <set>
#include <thread>

#include "base/regex_and_glob.h"
#include "base/units.h"
#include "hardware/cpu_identity.h"
#include "hardware/theoretical_ceilings.h"

namespace daisyflow {
namespace {

const Path cpu_folder = "sys/devices/system/cpu";

struct Counts {
    int threads;
    int cores;
    int sockets;
};

Counts count_processors() {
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

// Two units for the widest vectors, as most server cores have.
Architecture guessed_core(const std::string& cpuinfo) {
    double lanes = Pattern(R"(\bfma\b)").found_in(cpuinfo) ? 16 : 8;
    if (Pattern(R"(\bavx512f\b)").found_in(cpuinfo)) lanes = 32;
    return {.name = "unknown", .lanes = lanes, .fma_dp = lanes / 2, .is_guess = true};
}

double present_clock(const std::string& cpuinfo) {
    double megahertz = 0;
    Pattern(R"(^cpu MHz\s*: ([0-9.]+)$)").for_each_match(cpuinfo, [&](std::string_view number) {
        megahertz = std::max(megahertz, parse_number(number).value_or(0));
    });
    return 1e6 * megahertz;
}

}  // namespace

NodeCpu describe_node_cpu(const Specifications& known) {
    const CpuIdentity identity = this_cpu();
    const Counts counts = count_processors();
    const std::string cpuinfo = system_value("proc/cpuinfo");
    NodeCpu cpu{{.id = "cpu",
                 .kind = "cpu",
                 .name = identity.describe(),
                 .compute_units = counts.cores,
                 .has_fp64 = true},
                guessed_core(cpuinfo),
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
    if (clock == 0)
        clock =
            1e3 *
            parse_number(system_value(cpu_folder / "cpu0/cpufreq/cpuinfo_max_freq")).value_or(0);
    cpu.has_highest_clock = clock > 0;
    if (clock == 0) clock = present_clock(cpuinfo);
    return cpu;
}

}  // namespace daisyflow
