#include "submit/whole_node_resources.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <set>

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

// Returns the most that a job can count against the limit. `billing` is that of the partition.
double most_use_of(const MemoryLimit& limit, const JobRequest& job,
                   const ClusterPartition& partition, double billing) {
    if (limit.is_billing && billing == 0) return 0;
    if (partition.nodes.empty()) return INFINITY;
    const Resources& asked = job.resources;
    double all_memory = 0;
    for (const ClusterNode& node : partition.nodes) all_memory += static_cast<double>(node.memory);
    double most = 0;
    for (const ClusterNode& node : partition.nodes) {
        const auto bytes = static_cast<double>(std::max(
            {asked.memory, asked.all_memory ? node.memory : 0, asked.memory_per_cpu * node.cpus}));
        double use = limit.is_billing ? billing * static_cast<double>(node.memory) / all_memory
                                      : bytes / (1U << 20U);
        const double filled = 1.0 * asked.tasks * std::max(asked.cpus, 1) / std::max(node.cpus, 1);
        if (limit.scope != MemoryLimit::Scope::node)
            use *= asked.nodes > 0 ? asked.nodes : std::max(std::ceil(filled), 1.0);
        most = std::max(most, use);
    }
    return limit.scope == MemoryLimit::Scope::minutes ? most * std::ceil(job.time_limit / 60)
                                                      : most;
}

// Slurm shows a user neither their default QOS nor what it is in a partition. So a QOS counts if
// the job could name it, or if it is the partition's own.
bool may_be_under(const std::string& qos, JobRequest request, const std::string& partition,
                  const std::string& conf, Dispatcher& dispatcher) {
    if (qos.empty() || qos == request.resources.qos ||
        qos == read_qos_of_partition(partition, conf))
        return true;
    if (!request.resources.qos.empty()) return false;
    request.resources.qos = qos;
    request.resources.clear_memory();
    return dispatcher.test({request}).at(0).empty();
}

// Whether the job's memory could keep it in the queue for ever.
bool passes_a_limit(const JobRequest& job, const ClusterPartition& partition,
                    const std::string& conf, Dispatcher& dispatcher) {
    std::optional<double> billing;
    Strings others;  // QOSs that the job is not under
    for (const MemoryLimit& limit :
         memory_limits_in(accounting_records(conf), job.resources.account, partition.name)) {
        if (limit.is_billing && !billing) billing = read_billing_with_memory(partition.name, conf);
        if (contains(others, limit.qos) ||
            most_use_of(limit, job, partition, billing.value_or(0)) <= std::max(limit.amount, 0.0))
            continue;
        if (may_be_under(limit.qos, job, partition.name, conf, dispatcher)) return true;
        others.push_back(limit.qos);
    }
    return false;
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
    for (ResourceGroup& shape : plan.shapes) {
        Resources& resources = shape.resources;
        const ClusterPartition& partition = *cluster.find(plan.targets[shape.target].name);
        const bool has_memory_for_gpus = std::ranges::any_of(
            resources.options, [](const auto& one) { return one.starts_with("--mem-per-gpu="); });
        if (resources.exclusive && !resources.names_memory() && !has_memory_for_gpus &&
            !partition.oversubscribed)
            ask_for_most_memory(partition, resources);
    }
    std::map<std::pair<std::size_t, Resources>, Batch> longest;
    for (Batch& batch : forecast_batches(plan)) {
        const ResourceGroup& shape = plan.shapes[batch.shape];
        if (!shape.resources.memory_is_default) continue;
        Batch& known = longest[{shape.target, shape.resources}];
        if (batch.time_limit >= known.time_limit) known = std::move(batch);
    }
    if (longest.empty()) return;
    std::vector<JobRequest> jobs;  // each with its memory, and then without
    for (const auto& [kind, batch] : longest) {
        jobs.push_back(trial_request(plan, batch));
        jobs.emplace_back(trial_request(plan, batch)).resources.clear_memory();
    }
    const Strings places = dispatcher.partitions_for(jobs);
    std::set<std::pair<std::size_t, Resources>> dropped;
    std::size_t at = 0;
    for (const auto& [kind, batch] : longest) {
        const ClusterPartition& partition = *cluster.find(plan.targets[kind.first].name);
        // With the memory, the site refuses the job or moves it to another partition.
        const bool differs = !places.at(at + 1).empty() && places.at(at) != places.at(at + 1);
        if (differs || passes_a_limit(jobs[at], partition, plan.slurm_conf, dispatcher))
            dropped.insert(kind);
        at += 2;
    }
    for (ResourceGroup& shape : plan.shapes) {
        if (dropped.contains({shape.target, shape.resources})) shape.resources.clear_memory();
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
