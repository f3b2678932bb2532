#include "site/partitions_from_slurm.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/environment_variables.h"
#include "base/text.h"
#include "base/time.h"
#include "base/units.h"
#include "model/run_plan.h"
#include "model/slurm_gres.h"

namespace daisyflow {
namespace {

std::string draft_accelerators(const std::string& gres) {
    std::string lines;
    for (const Accelerator& gpu : gpus_in_gres(gres))
        lines +=
            fmt::format("      - {{model: {}, count: {}}}\n", yaml_scalar(gpu.model), gpu.count);
    return lines.empty() ? "" : "    accelerators:\n" + lines;
}

std::string draft_partition(const ClusterPartition& partition) {
    std::string text = fmt::format("  {}:\n    # {}, {}", yaml_scalar(partition.name),
                                   counted(partition.nodes.size() + partition.hidden_nodes, "node"),
                                   partition.state);
    if (partition.max_time > 0) text += ", jobs of up to " + format_duration(partition.max_time);
    text += '\n';
    if (partition.hidden_nodes > 0) {
        text +=
            fmt::format("    # Slurm does not describe {} of them, which may be powered down.\n",
                        partition.hidden_nodes);
    }
    if (partition.nodes.empty()) return text;
    const ClusterNode& smallest =
        *std::ranges::min_element(partition.nodes, {}, &ClusterNode::cpus);
    if (std::ranges::any_of(partition.nodes, [&](const ClusterNode& node) {
            return node.cpus != smallest.cpus || node.gres != smallest.gres;
        })) {
        text += fmt::format("    # Its nodes differ; this is {}.\n", printable(smallest.name));
    }
    if (!smallest.architecture.empty()) {
        text += fmt::format("    architecture: {}\n", yaml_scalar(smallest.architecture));
    }
    text += fmt::format("    cores: {}\n    memory: {} MiB\n",
                        std::max(1, smallest.cpus / smallest.threads_per_core),
                        std::max<std::uint64_t>(1, smallest.memory >> 20U));
    return text + draft_accelerators(smallest.gres);
}

}  // namespace

std::string draft_partitions_file(const Cluster& cluster) {
    std::string text = fmt::format(
        "# Drafted from Slurm, which does not know processor models: add a 'cpu' to each "
        "partition.\n"
        "format: 1\ncluster: {}\npartitions:\n",
        yaml_scalar(cluster.name));
    for (const auto& partition : cluster.partitions) {
        if (partition.name == local_partition || partition.name == any_partition) continue;
        text += draft_partition(partition);
    }
    return text;
}

std::string yaml_scalar(const std::string& text) {
    if (is_variable_name(text) && lower_case(text) != "null") return text;
    std::string quoted = "'";
    for (const char letter : printable(text)) quoted.append(letter == '\'' ? 2 : 1, letter);
    return quoted + "'";
}

}  // namespace daisyflow
