#include "submit/smaller_resources.h"

#include <algorithm>
#include <cmath>

#include "base/units.h"
#include "model/sbatch_options.h"
#include "site/slurm_settings.h"

namespace daisyflow {
namespace {

// Returns the most of a resource that the task could get, or infinity if that is not known.
double most_of(const std::string& resource, const Resources& task, const ClusterNode& node) {
    const double nodes = task.nodes > 0 ? task.nodes : std::max(task.tasks, 1);
    if (resource == "node") return nodes;
    if (resource == "cpu")
        return task.exclusive || task.has_ranks() ? nodes * node.cpus : task.cpus;
    if (resource == "mem") return nodes * static_cast<double>(node.memory >> 20U);
    if (resource.starts_with("gres/gpu") && !task.gpus.empty()) return nodes * gpu_count(task.gpus);
    return resource == "billing" || !task.gres.empty() || !task.options.empty() ? INFINITY : 0;
}

}  // namespace

Resources without_sizes(const Resources& asked, const Partition* described) {
    const bool is_sites_constraint =
        described != nullptr && decides(described->slurm, "constraint");
    Resources least{.account = asked.account,
                    .qos = asked.qos,
                    .reservation = asked.reservation,
                    .constraint = is_sites_constraint ? asked.constraint : "",
                    .exclusive = false,
                    .exclude = asked.exclude,
                    .options = asked.options};
    std::erase_if(least.options, [](const std::string& option) {
        static const Strings kept{"extra", "mcs-label", "nice", "priority", "wckey"};
        return !contains(kept, sbatch_option_name(option));
    });
    return least;
}

int gpu_count(const std::string& gpus) {
    return static_cast<int>(parse_number(gpus.substr(gpus.rfind(':') + 1)).value_or(1));
}

std::string with_gpu_count(const std::string& gpus, int count) {
    const bool is_only_type = !gpus.empty() && !parse_number(gpus.substr(gpus.rfind(':') + 1));
    return (is_only_type ? gpus + ':' : gpus.substr(0, gpus.rfind(':') + 1)) +
           std::to_string(count);
}

bool raise_to(const Named<double>& minimum, const Resources& task, const ClusterNode& node,
              Resources& keeper) {
    bool needs_task = false;
    for (const auto& [resource, amount] : minimum) {
        if (amount > std::max(most_of(resource, task, node), resource == "cpu" ? 1.0 : 0.0))
            return false;
        const int count = static_cast<int>(amount);
        const std::uint64_t bytes = static_cast<std::uint64_t>(amount) << 20U;
        if (resource == "node") {
            keeper.nodes = count > 1 ? count : 0;
        } else if (resource == "cpu" && count <= node.cpus) {
            keeper.cpus = count > 1 ? count : 0;
        } else if (resource == "mem" && bytes <= node.memory) {
            keeper.memory = std::max(keeper.memory, bytes);
        } else if (resource.starts_with("gres/gpu") && !task.gpus.empty() &&
                   count <= gpu_count(task.gpus)) {
            keeper.gpus = with_gpu_count(task.gpus, count);
        } else {
            needs_task = true;
        }
    }
    if (needs_task) keeper = task;
    return true;
}

}  // namespace daisyflow
