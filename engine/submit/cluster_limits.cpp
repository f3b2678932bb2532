#include "submit/cluster_limits.h"

#include <fmt/core.h>

#include <algorithm>
#include <climits>

#include "base/installation_paths.h"
#include "base/text.h"
#include "submit/keeper_job_resources.h"
#include "workflow/partition_check.h"

namespace daisyflow {
namespace {

constexpr int default_max_jobs = 16;

const ClusterPartition& partition_named(const std::string& name, const Cluster& cluster) {
    const ClusterPartition* partition = cluster.find(name);
    if (partition == nullptr) throw InputError(partition_problem(name, {}, &cluster));
    return *partition;
}

const ClusterPartition& require_in_service(const std::string& name, const Cluster& cluster) {
    const ClusterPartition& partition = partition_named(name, cluster);
    if (partition.state != "up") {
        throw SystemError(
            fmt::format("partition '{}' is {}; choose another, or ask the cluster's admin", name,
                        partition.state));
    }
    if (partition.hidden_nodes == 0 &&
        std::ranges::none_of(partition.nodes, &ClusterNode::usable)) {
        throw SystemError(fmt::format(
            "every node of partition '{}' is down or drained; `sinfo -R` says why", name));
    }
    return partition;
}

void set_partition_limits(PartitionPlan& target, const Site& site,
                          const ClusterPartition& partition) {
    const auto usable = std::ranges::count_if(partition.nodes, &ClusterNode::usable);
    target.nodes = std::max(1, static_cast<int>(usable) + partition.hidden_nodes);
    target.max_task_time = partition.max_time;
    target.max_jobs = default_max_jobs + static_cast<int>(target.pinned.size());
    const Partition* described = site.find(target.name);
    if (described == nullptr) return;
    target.installation = described->installation;
    if (described->max_jobs > 0) target.max_jobs = described->max_jobs;
    if (described->max_task_time > 0 &&
        (partition.max_time == 0 || described->max_task_time < partition.max_time)) {
        target.max_task_time = described->max_task_time;
    }
}

// Whether a keeper job could run on every node of the partition.
bool can_run_keeper(const ClusterPartition& partition, const Path& installation) {
    return std::ranges::all_of(partition.nodes, [&](const ClusterNode& node) {
        return node.architecture.empty() ||
               path_exists(helper_program("keeper", installation, node.architecture));
    });
}

// Lets the keeper run in any of the run's partitions that takes the same request, so that one busy
// partition does not delay it.
KeeperSettings place_keeper(const Plan& plan, const Site& site, const Cluster& cluster) {
    // A keeper needs about a second, but its time limit must outlast a restart of the controller.
    KeeperSettings keeper{
        .resources = {.account = plan.shapes.at(0).resources.account, .exclusive = false},
        .time_limit = 300};
    const auto add = [&](const PartitionPlan& target) {
        add_new(keeper.partitions, target.name);
        keeper.installation = target.installation;
        if (target.max_task_time > 0)
            keeper.time_limit = std::min(keeper.time_limit, target.max_task_time);
    };
    if (!site.keeper_partition.empty()) {
        if (const auto problem = partition_problem(site.keeper_partition, site, &cluster);
            !problem.empty()) {
            throw InputError(fmt::format("{}: keeper_partition: {}", site.file, problem));
        }
        PartitionPlan target{.name = site.keeper_partition};
        set_partition_limits(target, site, require_in_service(target.name, cluster));
        add(target);
        return keeper;
    }
    for (const ResourceGroup& shape : plan.shapes) {
        const PartitionPlan& target = plan.targets[shape.target];
        const Resources& asked = shape.resources;
        const Resources resources{.account = asked.account,
                                  .qos = asked.qos,
                                  .reservation = asked.reservation,
                                  .exclusive = false};
        const bool is_alike =
            keeper.partitions.empty() ||
            (resources == keeper.resources && target.installation == keeper.installation);
        if (!is_alike ||
            !can_run_keeper(partition_named(target.name, cluster),
                            target.installation.empty() ? plan.installation : target.installation))
            continue;
        keeper.resources = resources;
        add(target);
    }
    return keeper;
}

void skip_oversized_cases(Plan& plan, const Cluster& cluster) {
    std::vector<int> cores;
    for (const PartitionPlan& target : plan.targets) {
        const ClusterPartition& partition = partition_named(target.name, cluster);
        // If the nodes are not known, the worker skips such a case.
        int& most = cores.emplace_back(partition.hidden_nodes > 0 ? INT_MAX : 0);
        for (const ClusterNode& node : partition.nodes)
            most = std::max(most, node.cpus / node.threads_per_core);
    }
    for (Case& one : plan.cases) {
        const int most = cores[plan.shapes[one.shape].target];
        if (one.threads <= most || !one.skip_reason.empty()) continue;
        one.skip_reason = fmt::format("it needs {} cores, and {} has {}", one.threads,
                                      plan.target_of(one.shape).name, most);
    }
}

}  // namespace

void apply_cluster_limits(Plan& plan, const Site& site, const Cluster& cluster) {
    plan.max_array_size = cluster.max_array_size;
    // A validation also gives a verdict to nodes that are out of service.
    for (PartitionPlan& target : plan.targets)
        set_partition_limits(target, site,
                             plan.validation ? partition_named(target.name, cluster)
                                             : require_in_service(target.name, cluster));
    plan.keeper = place_keeper(plan, site, cluster);
    size_keeper_job(plan, site, cluster);
    // A site that chooses the partitions may refuse any job that names one.
    if (site.keeper_partition.empty() && !plan.keeper.partitions.empty() &&
        std::ranges::all_of(plan.targets, &PartitionPlan::is_unnamed))
        plan.keeper.partitions = {""};
    skip_oversized_cases(plan, cluster);

    const std::string word = random_hex(16);
    const bool has_unpinned_cases = std::ranges::any_of(
        plan.cases, [&](const Case& one) { return plan.shapes[one.shape].nodes.empty(); });
    for (ResourceGroup& shape : plan.shapes) {
        const bool shares_nodes =
            !shape.resources.exclusive ||
            partition_named(plan.targets[shape.target].name, cluster).oversubscribed;
        if (shares_nodes && (shape.nodes.empty() || has_unpinned_cases)) shape.takes_turns = word;
    }
}

}  // namespace daisyflow
