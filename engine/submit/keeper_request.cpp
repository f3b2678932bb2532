#include "submit/keeper_request.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <set>
#include <tuple>

#include "run/job_array_packing.h"
#include "run/slurm_job_requests.h"
#include "site/slurm_settings.h"
#include "submit/smaller_resources.h"

namespace daisyflow {
namespace {

class KeeperFitter {
public:
    KeeperFitter(Plan& plan, const Site& site, const Cluster& cluster, const QosMinimums& minimums,
                 Dispatcher& dispatcher)
        : plan_(plan),
          site_(site),
          cluster_(cluster),
          minimums_(minimums),
          dispatcher_(dispatcher),
          planned_(plan.keeper) {}

    void fit() {
        const std::vector<Batch> tasks = smallest_tasks();
        if (tasks.empty()) return;
        const KeeperSettings least =
            site_.keeper_partition.empty() ? beside_tasks(tasks) : in_keeper_partition();
        if (take(least)) return;
        const std::string objection = objection_;
        // A site may refuse a list of partitions, or have stricter rules in some of them.
        for (const std::string& name : least.partitions.size() > 1 ? least.partitions : Strings()) {
            KeeperSettings alone = least;
            alone.partitions = {name};
            if (take(alone)) return;
        }
        if (!std::ranges::any_of(tasks, [&](const Batch& task) { return take_like(task); })) {
            if (!site_.keeper_slurm.empty())
                throw InputError(fmt::format(
                    "{}: keeper_slurm: Slurm takes no such keeper: {}; change or remove it",
                    site_.file, objection));
            plan_.keeper = least;
            return;
        }
        shrink();
    }

private:
    // Returns the smallest task of each partition in which a keeper could run.
    [[nodiscard]] std::vector<Batch> smallest_tasks() const {
        std::vector<Batch> tasks = forecast_batches(plan_);
        std::ranges::stable_sort(tasks, {}, [&](const Batch& batch) {
            const Resources& asked = plan_.shapes[batch.shape].resources;
            return std::tuple(std::max(asked.nodes, 1), !asked.gpus.empty(), asked.tasks,
                              asked.cpus);
        });
        std::set<std::string> seen;
        std::erase_if(tasks, [&](const Batch& batch) {
            const std::string& name = plan_.target_of(batch.shape).name;
            const bool is_allowed = !site_.keeper_partition.empty() ||
                                    contains(planned_.partitions, name) ||
                                    planned_.partitions == Strings{""};
            return !is_allowed || !seen.insert(name).second;
        });
        return tasks;
    }

    [[nodiscard]] ClusterNode largest_node(const std::string& partition) const {
        const ClusterPartition* known = cluster_.find(partition);
        if (known == nullptr || known->nodes.empty()) return {};
        return std::ranges::max(known->nodes, {}, &ClusterNode::cpus);
    }

    [[nodiscard]] Resources least_in(const std::string& partition, const Resources& asked) const {
        Resources least = without_sizes(asked, site_.find(partition));
        least.memory = planned_.resources.memory;
        const ClusterPartition* known = cluster_.find(partition);
        if (known != nullptr && known->min_nodes > 1) least.nodes = known->min_nodes;
        return least;
    }

    [[nodiscard]] KeeperSettings in_keeper_partition() const {
        KeeperSettings keeper = planned_;
        if (const Partition* described = site_.find(site_.keeper_partition))
            apply_slurm_settings(described->slurm, keeper.resources);
        keeper.resources = least_in(site_.keeper_partition, keeper.resources);
        return keeper;
    }

    // Names all partitions that take the smallest request, so that a busy one does not delay it.
    KeeperSettings beside_tasks(const std::vector<Batch>& tasks) {
        Named<Resources> requests;
        for (const Batch& task : tasks) {
            const std::string& name = plan_.target_of(task.shape).name;
            const Resources asked = trial_request(plan_, task).resources;
            Resources& least = requests.emplace_back(name, least_in(name, asked)).second;
            for (const auto& [qos, minimum] : minimums_) {
                Resources raised = least;
                if (raise_to(minimum, asked, largest_node(name), raised) && raised != least &&
                    may_apply(qos, task))
                    least = std::move(raised);
            }
        }
        KeeperSettings keeper = planned_;
        keeper.resources =
            std::ranges::min(requests, {}, [](const auto& request) {
                const Resources& one = request.second;
                return std::tuple(one.nodes, !one.gpus.empty(), one.cpus, one.memory);
            }).second;
        std::erase_if(keeper.partitions, [&](const std::string& name) {
            const Resources* request = lookup(requests, name);
            return request == nullptr ? !name.empty() : *request != keeper.resources;
        });
        return keeper;
    }

    // Slurm does not show a user's default QOS, so any that the task could name counts.
    bool may_apply(const std::string& qos, const Batch& task) {
        JobRequest request = trial_request(plan_, task);
        if (request.resources.qos == qos ||
            read_qos_of_partition(plan_.target_of(task.shape).name, plan_.slurm_conf) == qos)
            return true;
        if (!request.resources.qos.empty()) return false;
        request.resources.qos = qos;
        return dispatcher_.test({request}).at(0).empty();
    }

    // Makes it the plan's keeper if Slurm would accept it.
    bool take(KeeperSettings keeper) {
        apply_slurm_settings(site_.keeper_slurm, keeper.resources);
        std::swap(plan_.keeper, keeper);
        const Batch batch = next_keeper_batch(plan_, {});
        objection_ = dispatcher_.test({trial_request(plan_, batch)}).at(0);
        if (!objection_.empty()) plan_.keeper = std::move(keeper);
        return objection_.empty();
    }

    bool take_like(const Batch& task) {
        const PartitionPlan& target = plan_.target_of(task.shape);
        const JobRequest request = trial_request(plan_, task);
        KeeperSettings keeper{{request.partition},
                              target.installation,
                              request.resources,
                              std::max(task.time_limit, planned_.time_limit)};
        if (!site_.keeper_partition.empty() &&
            take({planned_.partitions, planned_.installation, keeper.resources, keeper.time_limit}))
            return true;
        if (take(keeper)) return true;
        keeper.time_limit = task.time_limit;
        return take(keeper);
    }

    bool try_change(const std::function<void(Resources&)>& change) {
        KeeperSettings keeper = plan_.keeper;
        change(keeper.resources);
        return keeper.resources == plan_.keeper.resources || take(std::move(keeper));
    }

    // Finds the least accepted count from `low` on. The plan's keeper has `high`.
    void lower(int low, int high, const std::function<void(KeeperSettings&, int)>& set) {
        for (int count = low; low < high; count = low + (high - low) / 2) {
            KeeperSettings keeper = plan_.keeper;
            set(keeper, count);
            if (take(std::move(keeper))) {
                high = count;
            } else {
                low = count + 1;
            }
        }
    }

    void shrink() {
        constexpr std::uint64_t gibibyte = 1U << 30U;
        const Resources task = plan_.keeper.resources;
        // A site may demand that every job names its memory.
        for (const std::uint64_t memory :
             {planned_.resources.memory, std::max(planned_.resources.memory, gibibyte)}) {
            if (try_change([&](Resources& one) {
                    one.clear_memory();
                    one.memory = memory;
                }))
                break;
        }
        try_change([](Resources& one) { one.tasks = one.tasks_per_node = 0; });
        lower(1, task.nodes, [](KeeperSettings& one, int count) { one.resources.nodes = count; });
        lower(1, task.cpus, [](KeeperSettings& one, int count) { one.resources.cpus = count; });
        if (!try_change([](Resources& one) { one.gpus.clear(); })) {
            lower(1, gpu_count(task.gpus), [&](KeeperSettings& one, int count) {
                one.resources.gpus = with_gpu_count(task.gpus, count);
            });
        }
        try_change([](Resources& one) { one.exclusive = false; });
        for (std::string Resources::*text :
             {&Resources::gres, &Resources::constraint, &Resources::hint})
            try_change([&](Resources& one) { (one.*text).clear(); });
        const Strings kept = without_sizes(task, nullptr).options;
        for (const std::string& option : task.options) {
            if (!contains(kept, option))
                try_change([&](Resources& one) { std::erase(one.options, option); });
        }
        const auto minutes = [](double seconds) {
            return static_cast<int>(std::ceil(seconds / 60));
        };
        lower(minutes(planned_.time_limit), minutes(plan_.keeper.time_limit),
              [](KeeperSettings& one, int count) { one.time_limit = 60.0 * count; });
    }

    Plan& plan_;
    const Site& site_;
    const Cluster& cluster_;
    const QosMinimums& minimums_;
    Dispatcher& dispatcher_;
    KeeperSettings planned_;
    std::string objection_;
};

}  // namespace

void fit_keeper_request(Plan& plan, const Site& site, const Cluster& cluster,
                        const QosMinimums& minimums, Dispatcher& dispatcher) {
    if (!plan.keeper.partitions.empty())
        KeeperFitter(plan, site, cluster, minimums, dispatcher).fit();
}

}  // namespace daisyflow
