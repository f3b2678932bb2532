#include "run/job_array_packing.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <utility>

#include "run/submit_backoff.h"
#include "run/unavailable_nodes.h"

namespace daisyflow {
namespace {

// The task time if the site sets no limit: short enough for backfill, long enough for few tasks.
constexpr double usual_task_time = 2 * 3600;

// Seconds added to the timeouts. The worker keeps half of them for starting and stopping.
constexpr double task_overhead = 60;

using Groups = std::map<std::pair<JobPurpose, std::size_t>, std::vector<std::size_t>>;
using Group = std::pair<Groups::key_type, Groups::mapped_type>;

bool is_free(const WorkState& state) {
    return state.status == Status::pending && !state.assigned;
}

Groups ready_work(const Plan& plan, const RunState& run_state) {
    Groups groups;
    std::vector<bool> building(plan.targets.size());
    for (std::size_t i = 0; i < plan.builds.size(); ++i) {
        const std::size_t shape = plan.builds[i].shape;
        if (!is_settled(run_state.builds[i].status)) building[plan.shapes[shape].target] = true;
        if (is_free(run_state.builds[i])) groups[{JobPurpose::build, shape}].push_back(i);
    }
    for (std::size_t i = 0; i < plan.cases.size(); ++i) {
        const std::size_t shape = plan.cases[i].shape;
        if (is_free(run_state.cases[i]) && !building[plan.shapes[shape].target])
            groups[{JobPurpose::measure, shape}].push_back(i);
    }
    return groups;
}

// A node gets one pinned job at a time, so that a job never waits for the run's own work. Resource
// groups that take turns get one job between them.
class Occupancy {
public:
    void occupy(const ResourceGroup& shape) {
        held_.insert(shape.nodes.begin(), shape.nodes.end());
        if (!shape.takes_turns.empty()) held_.insert(shape.takes_turns);
    }

    [[nodiscard]] bool blocks(const ResourceGroup& shape) const {
        const auto is_held = [&](const std::string& name) { return held_.contains(name); };
        return !shape.nodes.empty() &&
               (is_held(shape.takes_turns) || std::ranges::any_of(shape.nodes, is_held));
    }

private:
    std::set<std::string> held_;
};

// Puts single, idle nodes first. A pair would hold its idle node while it waits for the other, and
// jobs for busy nodes would fill a limited queue.
std::vector<Group> idle_nodes_first(const Plan& plan, const Groups& groups) {
    std::map<std::string, const ClusterNode*> nodes;
    for (const PartitionPlan& target : plan.targets) {
        for (const ClusterNode& node : target.pinned) nodes[node.name] = &node;
    }
    std::vector<Group> ordered(groups.begin(), groups.end());
    std::ranges::stable_sort(ordered, {}, [&](const auto& group) {
        const ResourceGroup& shape = plan.shapes[group.first.second];
        return std::pair(shape.nodes.size(),
                         !shape.nodes.empty() && is_occupied(*nodes.at(shape.nodes[0]), shape));
    });
    return ordered;
}

void add_as_jobs(Batch batch, std::vector<Batch>& batches) {
    if (!batch.is_plain) {
        batches.push_back(std::move(batch));
        return;
    }
    for (auto& task : std::exchange(batch.tasks, {}))
        batches.emplace_back(batch).tasks = {std::move(task)};
}

}  // namespace

Batch pack_into_tasks(const Plan& plan, JobPurpose purpose, std::size_t shape,
                      const std::vector<std::size_t>& indices, std::size_t most_tasks) {
    Batch batch{.purpose = purpose, .shape = shape};
    if (plan.local) {
        batch.tasks = {indices};
        return batch;
    }
    const auto timeout_of = [&](std::size_t index) { return plan.longest_time_of(purpose, index); };
    double total = 0;
    double longest = 0;
    for (const std::size_t index : indices) {
        total += timeout_of(index);
        longest = std::max(longest, timeout_of(index));
    }
    const PartitionPlan& target = plan.target_of(shape);
    double limit = std::max(usual_task_time, longest + task_overhead);
    if (target.max_task_time > 0)
        limit = std::min(limit, std::max(60.0, std::floor(target.max_task_time / 60) * 60));

    // More tasks than can run at once would only stand in the queue.
    const ResourceGroup& wanted = plan.shapes[shape];
    const int side_by_side = wanted.takes_turns.empty() && wanted.nodes.empty()
                                 ? target.nodes / std::max(1, wanted.resources.nodes)
                                 : 1;
    if (plan.max_array_size > 0)
        most_tasks = std::min(most_tasks, static_cast<std::size_t>(plan.max_array_size));
    batch.tasks.resize(std::max<std::size_t>(
        1, std::min({static_cast<std::size_t>(std::ceil(total / limit)), indices.size(), most_tasks,
                     static_cast<std::size_t>(side_by_side)})));
    // Round robin, so that the large end of a sweep does not all go to one task.
    std::vector<double> loads(batch.tasks.size());
    for (std::size_t i = 0; i < indices.size(); ++i) {
        batch.tasks[i % loads.size()].push_back(indices[i]);
        loads[i % loads.size()] += timeout_of(indices[i]);
    }
    batch.time_limit =
        std::ceil(std::min(limit, std::ranges::max(loads) + task_overhead) / 60) * 60;
    return batch;
}

std::vector<Batch> next_batches(const Plan& plan, const RunRecords& records,
                                const RunState& run_state,
                                const std::vector<std::size_t>& without_arrays) {
    std::vector<int> room;
    for (const PartitionPlan& target : plan.targets)
        room.push_back(plan.local ? 1 : target.max_jobs);
    Occupancy occupancy;
    const auto count_in = [&](const Batch& batch, std::size_t tasks) {
        if (tasks == 0) return;
        room[plan.shapes[batch.shape].target] -= static_cast<int>(tasks);
        occupancy.occupy(plan.shapes[batch.shape]);
    };
    for (const TaskId& id : run_state.active) count_in(records.batches[id.batch].batch, 1);
    for (const BatchState& state : records.batches) {
        if (!state.submission) count_in(state.batch, state.batch.tasks.size());
    }
    std::vector<Batch> batches;
    for (const auto& [key, indices] : idle_nodes_first(plan, ready_work(plan, run_state))) {
        const auto [purpose, shape] = key;
        int& left = room[plan.shapes[shape].target];
        if (left <= 0 || occupancy.blocks(plan.shapes[shape])) continue;
        occupancy.occupy(plan.shapes[shape]);
        const std::size_t most_tasks = std::min(
            static_cast<std::size_t>(left), backoff_of_work(plan, records, shape, 0).most_tasks);
        Batch batch = pack_into_tasks(plan, purpose, shape, indices, most_tasks);
        left -= static_cast<int>(batch.tasks.size());
        for (const std::size_t index : indices) {
            const auto build =
                purpose == JobPurpose::measure ? plan.cases[index].build : std::nullopt;
            if (build) batch.builds[*build] = run_state.builds[*build].result->directory;
        }
        batch.is_plain = !plan.local && (plan.max_array_size == 0 ||
                                         contains(without_arrays, plan.shapes[shape].target));
        add_as_jobs(std::move(batch), batches);
    }
    return batches;
}

std::vector<Batch> forecast_batches(const Plan& plan) {
    RunState state = run_state(plan, {}, 0);
    Groups groups = ready_work(plan, state);
    for (WorkState& build : state.builds) build.status = Status::passed;
    groups.merge(ready_work(plan, state));
    std::vector<Batch> batches;
    for (const auto& [key, indices] : groups) {
        const auto most_tasks = static_cast<std::size_t>(plan.target_of(key.second).max_jobs);
        batches.push_back(pack_into_tasks(plan, key.first, key.second, indices, most_tasks));
    }
    return batches;
}

}  // namespace daisyflow
