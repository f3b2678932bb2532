#include "run/task_end_causes.h"

#include <algorithm>
#include <cmath>

#include "base/credential_redactor.h"
#include "base/hostlist.h"
#include "base/shared_file_system.h"
#include "base/time.h"
#include "dispatch/job_script.h"
#include "dispatch/slurm_limit_reasons.h"
#include "run/slurm_job_requests.h"

namespace daisyflow {
namespace {

using Cause = TaskEnd::Cause;

const JobState* find_task(TaskId id, const std::vector<JobState>& states) {
    const auto found = std::ranges::find_if(states, [&](const JobState& state) {
        return batch_of(state.token) == id.batch && contains(state.tasks, id.task);
    });
    return found == states.end() ? nullptr : &*found;
}

Path log_of(TaskId id, const RunDirectory& directory) {
    return directory.root() / RunDirectory::task_log(id.batch, std::to_string(id.task));
}

std::string end_of_log(const Path& file, const RunDirectory& directory) {
    constexpr std::uintmax_t most = 4096;
    const auto status = fresh_status(file);
    if (!status || status->st_size == 0) return "";
    const auto size = static_cast<std::uintmax_t>(status->st_size);
    // A task starts from the login environment, which this process probably has too.
    Redactor redactor(directory.read_environment());
    redactor.add(current_environment());
    return redactor.redact(read_if_present(file, size - std::min(size, most)).value_or(""));
}

// Explains a job that Slurm has purged. Slurm's log of the job names every other reason to stop it,
// so a job whose worker was told to stop was cancelled. A job without any trace
// was cancelled while pending, or no node could launch it. An unattended run must not hide that, so
// its work is lost unless the rest of the array was cancelled too.
void explain_purged(TaskId id, const RunRecords& records, bool has_log, bool is_unattended,
                    TaskEnd& task_end) {
    bool has_started = has_log;
    bool counts_as_lost = is_unattended;
    for (const auto& [name, attempt] : records.attempts) {
        if (attempt.batch != id.batch) continue;
        if (attempt.exit == WorkerExit::interrupted) counts_as_lost = false;
        if (attempt.task != id.task) continue;
        has_started = true;
        if (attempt.exit == WorkerExit::interrupted)
            task_end = {TaskEnd::Cause::cancelled, "its job was cancelled", task_end.time};
    }
    if (has_started) return;
    task_end = {
        counts_as_lost ? TaskEnd::Cause::node_unusable : TaskEnd::Cause::cancelled,
        "its job left the queue without starting: it was cancelled, or no node could launch it",
        task_end.time};
}

// Scheduled runs and CI runs are the ones that confirm their regressions.
bool is_unattended(const Plan& plan) {
    return plan.confirms || !plan.notify.empty();
}

bool is_drained_by_prolog(const ClusterNode& node) {
    return !node.usable && node.reason.find("rolog") != std::string::npos;
}

class TaskEndFinder {
public:
    TaskEndFinder(const Plan& plan, const RunDirectory& directory, const RunRecords& records,
                  const std::vector<JobState>& states, Dispatcher& dispatcher)
        : plan_(plan),
          directory_(directory),
          records_(records),
          states_(states),
          dispatcher_(dispatcher) {}

    // `state` is that of the ended task, or empty if Slurm no longer knows it.
    TaskEnd end_of(TaskId id, JobState state) {
        const Path log = log_of(id, directory_);
        if (state.state.empty()) state.state = state_in_slurm_log(slurm_log_of(id));
        TaskEnd task_end = task_end_of(state, directory_, end_of_log(log, directory_));
        // A controller that was killed forgets its latest jobs. Otherwise the job was purged.
        if (task_end.cause == Cause::unknown &&
            cluster().started < std::floor(records_.batches[id.batch].batch.claimed))
            explain_purged(id, records_, path_exists(log), is_unattended(plan_), task_end);
        const bool may_be_launch = task_end.cause == Cause::cancelled ||
                                   (state.state.empty() && task_end.cause == Cause::node_unusable);
        if (!may_be_launch || plan_.local) return task_end;
        // A slurmd that cannot launch or requeue a job cancels it. The last element has the id of
        // the whole array, so cancelling it cancels all the others too.
        const std::size_t last = records_.batches[id.batch].batch.tasks.size() - 1;
        for (const std::size_t task : {id.task, last}) {
            if (auto failure = failed_launch({id.batch, task})) return *failure;
        }
        return task_end;
    }

private:
    const Cluster& cluster() {
        if (!cluster_) cluster_ = dispatcher_.describe();
        return *cluster_;
    }

    [[nodiscard]] std::string slurm_log_of(TaskId id) const {
        return end_of_log(directory_.root() / slurm_log(id.batch, std::to_string(id.task)),
                          directory_);
    }

    // Returns the nodes of the batch's partition that are out of service, and were not at first.
    std::vector<ClusterNode> failed_nodes(TaskId id) {
        const PartitionPlan& target = plan_.target_of(records_.batches[id.batch].batch.shape);
        const ClusterPartition* partition = cluster().find(target.name);
        if (partition == nullptr) return {};
        std::vector<ClusterNode> nodes = partition->nodes;
        std::erase_if(nodes, [](const ClusterNode& node) { return node.usable; });
        const bool has_fewer = std::ssize(partition->nodes) - std::ssize(nodes) < target.nodes;
        return has_fewer ? nodes : std::vector<ClusterNode>();
    }

    std::optional<TaskEnd> failed_launch(TaskId id) {
        constexpr double at_once = 2;
        const JobState* state = find_task(id, states_);
        const auto prolog_failure = [&](const std::string& node) {
            return TaskEnd{Cause::preempted,
                           "the Prolog failed on " + (node.empty() ? "its node" : node),
                           wall_time()};
        };
        if (shows_prolog_failure(slurm_log_of(id)))
            return prolog_failure(state != nullptr ? state->node : "");
        // After a crash of the controller, a log may be left from a start that it has forgotten.
        const auto log = fresh_status(log_of(id, directory_));
        if (log && (state == nullptr || static_cast<double>(log->st_mtime) >= state->started - 1))
            return std::nullopt;
        // With PrologFlags=Alloc or Contain, a drained node is the only trace of the failure.
        if (state == nullptr) {
            const auto nodes = failed_nodes(id);
            const auto node = std::ranges::find_if(nodes, is_drained_by_prolog);
            if (node == nodes.end()) return std::nullopt;
            return TaskEnd{Cause::broken, prolog_failure(node->name).message, wall_time()};
        }
        if (state->state != "CANCELLED" || state->node.empty()) return std::nullopt;
        if (const ClusterNode* node = drained_node(id, state->node))
            return prolog_failure(node->name);
        if (state->ended - state->started > at_once) return std::nullopt;
        return TaskEnd{Cause::broken, "its job could not be launched on " + state->node,
                       wall_time()};
    }

    // A health check that runs as the Prolog drains the node with a reason of its own.
    const ClusterNode* drained_node(TaskId id, const std::string& hostlist) {
        const ClusterPartition* partition =
            cluster().find(plan_.target_of(records_.batches[id.batch].batch.shape).name);
        if (partition == nullptr) return nullptr;
        const Strings names = parse_hostlist(hostlist);
        const auto found = std::ranges::find_if(partition->nodes, [&](const ClusterNode& node) {
            return !node.usable && contains(names, node.name);
        });
        return found == partition->nodes.end() ? nullptr : &*found;
    }

    const Plan& plan_;
    const RunDirectory& directory_;
    const RunRecords& records_;
    const std::vector<JobState>& states_;
    Dispatcher& dispatcher_;
    std::optional<Cluster> cluster_;
};

}  // namespace

void record_task_ends(const Plan& plan, const RunDirectory& directory, const RunRecords& records,
                      const RunState& run_state, const std::vector<JobState>& states,
                      Dispatcher& dispatcher) {
    TaskEndFinder finder(plan, directory, records, states, dispatcher);
    for (const TaskId& id : run_state.active) {
        const JobState* state = find_task(id, states);
        if (state != nullptr && state->phase != JobState::Phase::ended) {
            const std::string limit = permanent_limit_message(state->reason);
            if (limit.empty()) continue;
            // The next job leaves out the memory that daisyflow has added by itself.
            const bool may_shrink =
                limits_memory(state->reason) &&
                plan.shapes[records.batches[id.batch].batch.shape].resources.memory_is_default;
            directory.record_task_end(id.batch, id.task,
                                      {.cause = may_shrink ? Cause::broken : Cause::node_unusable,
                                       .message = "its job could never start: " + limit,
                                       .time = wall_time(),
                                       .is_over_memory_limit = may_shrink});
            continue;
        }
        directory.record_task_end(id.batch, id.task,
                                  finder.end_of(id, state != nullptr ? *state : JobState()));
    }
}

}  // namespace daisyflow
