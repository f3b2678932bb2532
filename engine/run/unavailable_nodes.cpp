#include "run/unavailable_nodes.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/hostlist.h"
#include "base/text.h"
#include "base/time.h"
#include "run/slurm_job_requests.h"

namespace daisyflow {
namespace {

// Which nodes can take a job at one moment.
class NodeAvailability {
public:
    NodeAvailability(const Plan& plan, const RunRecords& records,
                     const std::vector<JobState>& states, Cluster cluster, double now)
        : plan_(plan),
          cluster_(std::move(cluster)),
          now_(now),
          was_resumed_(!std::ranges::all_of(records.resumptions, &Round::confirms)) {
        for (const auto& [name, attempt] : records.attempts) {
            if (attempt.batch < records.batches.size()) {
                const Strings& nodes =
                    plan.shapes[records.batches[attempt.batch].batch.shape].nodes;
                visited_.insert(nodes.begin(), nodes.end());
            }
            for (const auto& entry : attempt.results)
                last_work_ = std::max(last_work_, entry.second.finished);
        }
        for (const JobState& state : states) {
            const BatchState* found = find_batch(state, records);
            if (state.phase != JobState::Phase::running || found == nullptr) continue;
            if (found->batch.purpose != JobPurpose::keep) last_work_ = now;
            for (auto& node : parse_hostlist(state.node)) own_nodes_.insert(std::move(node));
        }
    }

    [[nodiscard]] std::optional<TaskEnd> task_end_for(const Batch& batch,
                                                      const std::string& reason) const {
        const ResourceGroup& shape = plan_.shapes[batch.shape];
        const ClusterPartition* partition = cluster_.find(plan_.targets[shape.target].name);
        const Strings held = occupied_nodes(shape);
        Pairs out_of_service;
        Pairs taken;
        Pairs idle;
        for (const auto& name : shape.nodes) {
            const ClusterNode* node = find_node(partition, name);
            if (node == nullptr && partition != nullptr && partition->hidden_nodes > 0) {
                // Slurm hides a cloud node that it has powered down, and starts it for the job.
                idle.emplace_back(name, after_waiting("powered down", reason));
            } else if (node == nullptr && cluster_.hides_nodes) {
                idle.emplace_back(name, after_waiting("hidden", reason));
            } else if (node == nullptr) {
                out_of_service.emplace_back(name, "it has left the partition");
            } else if (std::string why = why_out_of_service(*node, *partition); !why.empty()) {
                out_of_service.emplace_back(name, std::move(why));
            } else {
                (contains(held, name) ? taken : idle)
                    .emplace_back(name, after_waiting(node->state, reason));
            }
        }
        if (!out_of_service.empty()) return unavailable_end(std::move(out_of_service));
        if (!taken.empty() && now_ > awaited_since(batch, taken[0].first) + plan_.node_wait)
            return unavailable_end(std::move(taken));
        // A job for an idle node may only be waiting under a limit on the user's running jobs.
        if (now_ <=
            std::max(batch.claimed, last_work_) + std::max(plan_.node_wait, least_wait_when_idle))
            return std::nullopt;
        TaskEnd task_end = unavailable_end(std::move(idle));
        task_end.message = fmt::format("its job had not started after {} ({})",
                                       format_duration(plan_.node_wait), reason);
        return task_end;
    }

    // Returns the group's nodes that other jobs occupy.
    [[nodiscard]] Strings occupied_nodes(const ResourceGroup& shape) const {
        const ClusterPartition* partition = cluster_.find(plan_.targets[shape.target].name);
        Strings names = shape.nodes;
        std::erase_if(names, [&](const std::string& name) {
            const ClusterNode* node = find_node(partition, name);
            return node == nullptr || !is_occupied(*node, shape) || own_nodes_.contains(name);
        });
        return names;
    }

private:
    // Under `max_jobs` a job may be queued late, and the waits for busy nodes would add up.
    [[nodiscard]] double awaited_since(const Batch& batch, const std::string& name) const {
        const auto& at_first = plan_.target_of(batch.shape).pinned;
        const auto node = std::ranges::find(at_first, name, &ClusterNode::name);
        const bool was_never_free = !was_resumed_ && !visited_.contains(name) &&
                                    is_occupied(*node, plan_.shapes[batch.shape]);
        return was_never_free ? plan_.created : batch.claimed;
    }

    static const ClusterNode* find_node(const ClusterPartition* partition,
                                        const std::string& name) {
        if (partition == nullptr) return nullptr;
        const auto found = std::ranges::find(partition->nodes, name, &ClusterNode::name);
        return found == partition->nodes.end() ? nullptr : &*found;
    }

    [[nodiscard]] std::string after_waiting(const std::string& state,
                                            const std::string& reason) const {
        return fmt::format("{}: not free within {}{}", state, format_duration(plan_.node_wait),
                           reason == "None" ? "" : " (" + shortened(reason, 60) + ")");
    }

    [[nodiscard]] TaskEnd unavailable_end(Pairs absent) const {
        return {TaskEnd::Cause::unavailable, "its nodes were unavailable", now_, std::move(absent)};
    }

    const Plan& plan_;
    Cluster cluster_;
    double now_;
    bool was_resumed_;
    double last_work_ = 0;
    std::set<std::string> visited_;    // the nodes on which a task of this run has started
    std::set<std::string> own_nodes_;  // the nodes that jobs of this run occupy now
};

}  // namespace

bool is_occupied(const ClusterNode& node, const ResourceGroup& shape) {
    return node.is_busy || (node.is_reserved && shape.resources.reservation.empty());
}

std::string brief_reason(const std::string& reason) {
    return reason.substr(0, reason.find(", UnavailableNodes:"));
}

std::string why_out_of_service(const ClusterNode& node, const ClusterPartition& partition) {
    if (!node.usable) return node.describe_state();
    if (partition.state == "up") return "";
    return fmt::format("{}, but its partition is {}", node.state, partition.state);
}

Strings give_up_unavailable_nodes(const Plan& plan, const RunDirectory& directory,
                                  const RunRecords& records, const RunState& run_state,
                                  const std::vector<JobState>& states, Dispatcher& dispatcher,
                                  double now) {
    std::map<std::pair<std::size_t, std::size_t>, const JobState*> pending;
    for (const JobState& state : states) {
        const auto number = batch_of(state.token);
        if (!number || state.phase != JobState::Phase::pending) continue;
        for (const std::size_t task : state.tasks) pending[{*number, task}] = &state;
    }
    std::optional<NodeAvailability> availability;
    Strings awaited;
    std::size_t waiting = 0;
    for (const TaskId& id : run_state.active) {
        const Batch& batch = records.batches[id.batch].batch;
        const auto found = pending.find({id.batch, id.task});
        if (found == pending.end() || !has_wait_limit(plan, batch)) continue;
        if (!availability) availability.emplace(plan, records, states, dispatcher.describe(), now);
        if (const auto task_end =
                availability->task_end_for(batch, brief_reason(found->second->reason)))
            directory.record_task_end(id.batch, id.task, *task_end);
        const Strings taken = availability->occupied_nodes(plan.shapes[batch.shape]);
        awaited.insert(awaited.end(), taken.begin(), taken.end());
        waiting += taken.empty() ? 0 : 1;
    }
    return waiting == run_state.active.size() ? awaited : Strings();
}

}  // namespace daisyflow
