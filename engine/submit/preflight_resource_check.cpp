#include "submit/preflight_resource_check.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <tuple>

#include "base/text.h"
#include "report/dry_run.h"
#include "run/job_array_packing.h"
#include "run/slurm_job_requests.h"

namespace daisyflow {
namespace {

// Returns why the nodes are too small or too few for the request, or an empty string.
std::string shortfall(const Resources& resources, const std::vector<ClusterNode>& nodes) {
    const bool overcommits = contains(resources.options, "--overcommit");
    const int cpus = overcommits ? 1 : std::max(resources.cpus, 1);
    int most_cpus = 0;
    std::uint64_t most_memory = 0;
    std::vector<int> ranks;  // how many each large enough node can take
    for (const ClusterNode& node : nodes) {
        most_cpus = std::max(most_cpus, node.cpus);
        most_memory = std::max(most_memory, node.memory);
        if (node.cpus >= cpus && node.memory >= resources.memory) ranks.push_back(node.cpus / cpus);
    }
    if (most_cpus < cpus) return fmt::format("its largest node has {} CPUs", most_cpus);
    if (most_memory < resources.memory)
        return fmt::format("its largest node has {} MiB", most_memory >> 20U);
    if (std::ssize(ranks) < std::max(resources.nodes, 1))
        return "it has " + counted(ranks.size(), "such node");
    if (overcommits) return "";
    std::sort(ranks.rbegin(), ranks.rend());
    if (resources.nodes > 0) ranks.resize(static_cast<std::size_t>(resources.nodes));
    int room = 0;
    for (const int count : ranks) room += count;
    return room < resources.tasks ? fmt::format("it has room for {} such tasks", room) : "";
}

// `why` brings its own remedy after a semicolon, if it has one.
std::string refusal(const std::string& partition, const Resources& resources,
                    const std::string& why) {
    return fmt::format(
        "partition '{}' cannot run a job with {}: {}{}", partition, describe_resources(resources),
        why,
        contains(why, ';') ? "" : "; change 'slurm' in the workflow, or choose another partition");
}

void require_room(const Resources& resources, const ClusterPartition& partition) {
    if (const auto why = shortfall(resources, partition.nodes); !why.empty()) {
        throw InputError(refusal(partition.name, resources, why));
    }
    auto usable = partition.nodes;
    std::erase_if(usable, [](const ClusterNode& node) { return !node.usable; });
    if (!shortfall(resources, usable).empty()) {
        throw SystemError(
            fmt::format("too many nodes of partition '{}' are down or drained for a job with {}; "
                        "`sinfo -R` says why",
                        partition.name, describe_resources(resources)));
    }
}

// Returns one batch for each distinct request, ignoring pinned nodes, or none if nothing would run.
std::vector<Batch> kinds_of_batch(const Plan& plan) {
    std::vector<Batch> batches = forecast_batches(plan);
    if (std::ranges::count(batches, JobPurpose::measure, &Batch::purpose) == 0) return {};
    std::set<std::tuple<JobPurpose, std::size_t, Resources>> seen;
    std::vector<Batch> kinds;
    for (Batch& batch : batches) {
        const ResourceGroup& shape = plan.shapes[batch.shape];
        if (seen.emplace(batch.purpose, shape.target, shape.resources).second)
            kinds.push_back(std::move(batch));
    }
    return kinds;
}

}  // namespace

void test_requests(const Plan& plan, const Cluster& cluster, Dispatcher& dispatcher) {
    std::vector<JobRequest> requests;
    Strings names;  // of their partitions
    for (const Batch& batch : kinds_of_batch(plan)) {
        const JobRequest& request = requests.emplace_back(trial_request(plan, batch));
        const PartitionPlan& target = plan.target_of(batch.shape);
        const ClusterPartition& partition = *cluster.find(target.name);
        names.push_back(target.name);
        try {
            if (partition.hidden_nodes == 0) require_room(request.resources, partition);
        } catch (const std::runtime_error&) {
            // A site's plugin may send a job that is too large to another partition.
            const std::string actual = dispatcher.partitions_for({request}).at(0);
            if (actual.empty() || actual == target.name) throw;
        }
    }
    const Strings rejections = dispatcher.test(requests);
    for (std::size_t i = 0; i < requests.size(); ++i) {
        if (rejections.at(i).empty()) continue;
        const std::string& reservation = requests[i].resources.reservation;
        if (plan.validation && !reservation.empty() && reservation == plan.validation->reservation)
            throw InputError(
                fmt::format("--reservation: Slurm takes no job in '{0}': {1}; `scontrol show "
                            "reservation {0}` says whether it has begun, and is for you",
                            reservation, rejections[i]));
        throw InputError(refusal(names[i], requests[i].resources, "Slurm says: " + rejections[i]));
    }
}

}  // namespace daisyflow
