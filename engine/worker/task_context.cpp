#include "worker/task_context.h"

#include <algorithm>

#include "base/units.h"

namespace daisyflow {

const cpu::Topology& TaskContext::topology() {
    if (!known_topology) known_topology.emplace();
    return *known_topology;
}

std::size_t TaskContext::cores() {
    const auto granted = parse_number(variable("SLURM_CPUS_ON_NODE"));
    if (plan.local || !granted || *granted < 1) return topology().cores();
    return std::min(topology().cores(), static_cast<std::size_t>(*granted));
}

}  // namespace daisyflow
