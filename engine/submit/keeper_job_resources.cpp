#include "submit/keeper_job_resources.h"

#include <algorithm>
#include <cmath>

#include "workflow/run_size_limits.h"

namespace daisyflow {

void size_keeper_job(Plan& plan, const Site& site, const Cluster& cluster) {
    constexpr double small_run_bytes = 1e8;
    constexpr double history_bytes = 5e8;  // and the program itself
    constexpr double minutes_at_limit = 25;
    double bytes = case_bytes * static_cast<double>(plan.builds.size());
    for (const Case& one : plan.cases) bytes += result_bytes(plan, one);
    if (bytes <= small_run_bytes) return;

    KeeperSettings& keeper = plan.keeper;
    keeper.time_limit += 60 * std::ceil(minutes_at_limit * bytes / max_result_bytes);
    const auto memory = static_cast<std::uint64_t>(1.25 * bytes + history_bytes);
    bool has_room = true;
    for (const auto& name : keeper.partitions) {
        const ClusterPartition& partition = *cluster.find(name);
        const Partition* described = site.find(name);
        for (const double most :
             {partition.max_time, described != nullptr ? described->max_task_time : 0}) {
            if (most > 0) keeper.time_limit = std::min(keeper.time_limit, most);
        }
        const auto is_large = [&](const ClusterNode& node) {
            return node.usable && node.memory >= memory;
        };
        has_room = has_room &&
                   (partition.hidden_nodes > 0 || std::ranges::any_of(partition.nodes, is_large));
    }
    if (has_room) keeper.resources.memory = memory;
}

}  // namespace daisyflow
