#include "submit/whole_node_resources.h"

#include <algorithm>
#include <map>
#include <optional>
#include <tuple>

#include "dispatch/slurm_memory_limits.h"
#include "dispatch/slurm_qos_minimums.h"
#include "run/job_array_packing.h"
#include "run/slurm_job_requests.h"

namespace daisyflow {
namespace {

// Under a limit Slurm would refuse --mem=0, or raise the CPUs of each task to pay for it.
void ask_for_most_memory(const ClusterPartition& partition, Resources& resources) {
    constexpr std::uint64_t mebibyte = 1U << 20U;
    const std::uint64_t limit = partition.max_memory;
    // The limit may be more than a hidden node has.
    if (partition.hidden_nodes > 0 && (limit > 0 || partition.max_memory_per_cpu > 0)) return;
    const auto count_within_limit = std::ranges::count_if(
        partition.nodes, [&](const ClusterNode& node) { return node.memory <= limit; });
    if (partition.max_memory_per_cpu > 0) {
        resources.memory_per_cpu = partition.max_memory_per_cpu;
        for (const ClusterNode& node : partition.nodes) {
            const std::uint64_t share = node.memory / std::max(node.cpus, 1) / mebibyte * mebibyte;
            resources.memory_per_cpu = std::min(resources.memory_per_cpu, share);
        }
    } else if (limit > 0 && count_within_limit == 0) {
        resources.memory = limit;
    } else {
        // Where the limit lies between the nodes' sizes, no one amount suits them all.
        resources.all_memory = limit == 0 || count_within_limit == std::ssize(partition.nodes);
    }
    resources.memory_is_default = resources.names_memory();
}

std::uint64_t most_memory_of_job(const ClusterPartition& partition, const Resources& resources) {
    std::uint64_t on_node = resources.memory;
    for (const ClusterNode& node : partition.nodes) {
        on_node = std::max({on_node, resources.all_memory ? node.memory : 0,
                            resources.memory_per_cpu * node.cpus});
    }
    return on_node * std::max(resources.nodes, 1);
}

// Slurm shows a user neither their default QOS nor what it is in a partition. So a QOS counts if
// the job could name it, or if it is the partition's own.
bool may_be_under(const std::string& qos, JobRequest request, const std::string& conf,
                  Dispatcher& dispatcher) {
    if (qos.empty() || qos == request.resources.qos ||
        qos == read_qos_of_partition(request.partition, conf))
        return true;
    if (!request.resources.qos.empty()) return false;
    request.resources.qos = qos;
    request.resources.clear_memory();
    return dispatcher.test({request}).at(0).empty();
}

// The last has neither the memory nor the GPUs.
std::vector<Resources> smaller_requests(const Resources& resources) {
    std::vector<Resources> requests{resources};
    if (resources.memory_is_default) requests.emplace_back(resources).clear_memory();
    const std::size_t with_gpus = resources.all_gpus ? requests.size() : 0;
    for (std::size_t i = 0; i < with_gpus; ++i) {
        Resources without = requests[i];
        without.all_gpus = false;
        requests.push_back(std::move(without));
    }
    return requests;
}

}  // namespace

void add_default_memory(Plan& plan, const Cluster& cluster, Dispatcher& dispatcher) {
    std::optional<MemoryLimits> limits;
    std::map<std::tuple<std::string, std::size_t, std::string, std::string>, bool> applies;
    for (std::size_t index = 0; index < plan.shapes.size(); ++index) {
        Resources& resources = plan.shapes[index].resources;
        const ClusterPartition& partition = *cluster.find(plan.target_of(index).name);
        const bool has_memory_for_gpus = std::ranges::any_of(
            resources.options, [](const auto& one) { return one.starts_with("--mem-per-gpu="); });
        if (!resources.exclusive || resources.names_memory() || has_memory_for_gpus ||
            partition.oversubscribed)
            continue;
        ask_for_most_memory(partition, resources);
        if (!limits) limits = read_memory_limits(plan.slurm_conf);
        for (const auto& [qos, most] : *limits) {
            if (most >= most_memory_of_job(partition, resources)) continue;
            const auto [known, is_new] = applies.try_emplace(
                {qos, plan.shapes[index].target, resources.account, resources.qos});
            if (is_new) {
                JobRequest request = trial_request(plan, {.shape = index, .time_limit = 60});
                request.partition = partition.name;
                known->second = may_be_under(qos, std::move(request), plan.slurm_conf, dispatcher);
            }
            if (known->second) resources.clear_memory();
        }
    }
}

bool drop_refused_defaults(Plan& plan, Dispatcher& dispatcher) {
    std::map<std::pair<std::size_t, Resources>, Resources> granted;
    for (const Batch& batch : forecast_batches(plan)) {
        ResourceGroup& shape = plan.shapes[batch.shape];
        const Resources wanted = shape.resources;
        const auto [entry, is_new] = granted.try_emplace({shape.target, wanted}, wanted);
        if (!is_new) continue;
        const std::vector<Resources> candidates = smaller_requests(wanted);
        for (const Resources& candidate : candidates) {
            entry->second = shape.resources = candidate;
            if (&candidate == &candidates.back() ||
                dispatcher.test({trial_request(plan, batch)}).at(0).empty())
                break;
        }
        shape.resources = wanted;
    }
    bool has_changed = false;
    for (ResourceGroup& shape : plan.shapes) {
        const auto entry = granted.find({shape.target, shape.resources});
        if (entry == granted.end() || entry->second == shape.resources) continue;
        shape.resources = entry->second;
        has_changed = true;
    }
    return has_changed;
}

}  // namespace daisyflow
