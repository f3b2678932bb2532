#include "state/run_state.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace daisyflow {
namespace {

using Cause = TaskEnd::Cause;

// What the starts of one task have recorded between them. There is more than one only where Slurm
// started a task twice.
struct TaskProgress {
    bool made_progress = false;
    std::optional<WorkerExit> exit;
    std::optional<std::size_t> in_progress;
};

void settle(WorkState& work_state, Status status, std::string reason) {
    work_state.status = status;
    work_state.reason = std::move(reason);
}

// Of a measurement before the case's latest one.
void take_earlier_result(WorkState& work_state, std::size_t batch, const Result& result) {
    const auto number =
        static_cast<std::size_t>(std::ranges::upper_bound(work_state.earlier_since, batch) -
                                 work_state.earlier_since.begin());
    if (number == 0) return;
    const Result*& kept = number == 1 ? work_state.first : work_state.repeats[number - 2];
    if (kept == nullptr || result.finished < kept->finished) kept = &result;
}

class StateBuilder {
public:
    StateBuilder(const Plan& plan, const RunRecords& records, double now)
        : plan_(plan), records_(records), now_(now) {
        run_state_.builds.resize(plan.builds.size());
        run_state_.cases.resize(plan.cases.size());
        for (const Round& round : records.resumptions) {
            for (const std::size_t i : round.builds)
                run_state_.builds.at(i).since = round.first_batch;
            for (const std::size_t i : round.cases) {
                WorkState& work_state = run_state_.cases.at(i);
                work_state.earlier_since.push_back(
                    std::exchange(work_state.since, round.first_batch));
                if (!round.confirms) work_state.earlier_since.clear();
                work_state.repeats.resize(
                    std::max<std::size_t>(work_state.earlier_since.size(), 1) - 1);
            }
        }
    }

    RunState run_state() && {
        find_absent_nodes();
        for (const auto& [name, attempt] : records_.attempts) take_results(name, attempt);
        for (std::size_t number = 0; number < records_.batches.size(); ++number) {
            for (std::size_t task = 0; task < records_.batches[number].batch.tasks.size(); ++task)
                weigh_task({number, task});
        }
        for (WorkState& build : run_state_.builds) apply_cancel(build);
        for (std::size_t i = 0; i < plan_.cases.size(); ++i) {
            conclude_case(plan_.cases[i], run_state_.cases[i]);
            run_state_.tally.add(run_state_.cases[i].status);
        }
        return std::move(run_state_);
    }

private:
    std::vector<WorkState>& work_states_of(std::size_t batch) {
        return records_.batches[batch].batch.purpose == JobPurpose::build ? run_state_.builds
                                                                          : run_state_.cases;
    }

    void find_absent_nodes() {
        const auto is_a_resume = [](const Round& one) { return !one.confirms; };
        const auto last =
            std::find_if(records_.resumptions.rbegin(), records_.resumptions.rend(), is_a_resume);
        const bool was_resumed = last != records_.resumptions.rend();
        for (const PartitionPlan& target : plan_.targets) {
            for (const ClusterNode& node : target.pinned) {
                if (!node.usable && !was_resumed)
                    run_state_.absent[node.name] = node.describe_state();
            }
        }
        for (std::size_t number = was_resumed ? last->first_batch : 0;
             number < records_.batches.size(); ++number) {
            for (const auto& [task, task_end] : records_.batches[number].task_ends)
                run_state_.absent.insert(task_end.absent.begin(), task_end.absent.end());
        }
    }

    // Where work ran twice, the result that was finished first counts.
    void take_results(const std::string& name, const Attempt& attempt) {
        if (attempt.batch >= records_.batches.size()) return;  // its batch has yet to show here
        auto& work_states = work_states_of(attempt.batch);
        for (const auto& [index, result] : attempt.results) {
            WorkState& work_state = work_states.at(index);
            if (attempt.batch < work_state.since) {
                take_earlier_result(work_state, attempt.batch, result);
                continue;
            }
            if (work_state.result != nullptr && work_state.result->finished <= result.finished)
                continue;
            work_state.result = &result;
            work_state.status = result.status;
        }
        TaskProgress& testimony = testimonies_[{attempt.batch, attempt.task}];
        testimony.made_progress =
            testimony.made_progress || !attempt.results.empty() || attempt.in_progress;
        if (attempt.exit) testimony.exit = attempt.exit;
        if (!attempt.in_progress) return;
        testimony.in_progress = attempt.in_progress;
        const std::string*& last = work_states.at(*attempt.in_progress).attempt;
        if (last == nullptr || records_.attempts.at(*last).batch <= attempt.batch) last = &name;
    }

    void weigh_task(TaskId id) {
        const BatchState& state = records_.batches[id.batch];
        const TaskProgress& testimony = testimonies_[{id.batch, id.task}];
        const auto task_end = state.task_ends.find(id.task);
        const bool has_ended = task_end != state.task_ends.end();
        const bool left_in_order = testimony.exit && testimony.exit != WorkerExit::interrupted;
        const bool is_active = state.accepted() && !has_ended && !left_in_order;
        if (is_active) run_state_.active.push_back(id);
        // No job's end tells that a pinned one has waited too long.
        const bool may_wait_in_vain =
            is_active && !testimony.made_progress &&
            (plan_.validation || !plan_.shapes[state.batch.shape].nodes.empty());
        if (!state.submission || may_wait_in_vain) run_state_.waits_for_time = true;

        for (const std::size_t index : state.batch.tasks[id.task]) {
            WorkState& work_state = work_states_of(id.batch).at(index);
            if (id.batch < work_state.since) continue;
            if (has_ended && task_end->second.cause == Cause::broken &&
                testimony.in_progress == index)
                work_state.task_failure = task_end->second.message;
            if (is_settled(work_state.status)) continue;
            work_state.batch = id.batch;
            work_state.task = id.task;
            work_state.assigned = is_active || !state.submission;
            work_state.status = is_active && !testimony.exit && testimony.in_progress == index
                                    ? Status::running
                                    : Status::pending;
            if (work_state.assigned) continue;
            if (state.submission->answer == SubmitResult::Answer::refused) {
                settle(work_state, Status::lost,
                       "its job was refused: " + state.submission->message);
            } else if (left_in_order) {
                if (testimony.exit == WorkerExit::done || !testimony.made_progress)
                    strike(work_state, "its record is damaged");
            } else if (has_ended) {
                weigh_ending(work_state, task_end->second, testimony,
                             testimony.in_progress == index);
            }
        }
    }

    void weigh_ending(WorkState& work_state, const TaskEnd& task_end, const TaskProgress& testimony,
                      bool was_under_way) {
        if (records_.is_cancelled()) return;
        if (task_end.cause == Cause::cancelled) {
            settle(work_state, Status::cancelled, task_end.message);
            return;
        }
        if (task_end.cause == Cause::node_unusable) {
            settle(work_state, Status::lost, task_end.message);
            return;
        }
        if (task_end.cause == Cause::unavailable) {
            if (task_end.absent.empty()) settle(work_state, Status::skipped, task_end.message);
            return;
        }

        // Trying again is harmless, so only a task that ended well, and a verdict, wait for
        // records.
        const bool is_last = work_state.failed_attempts + 1 >= most_attempts;
        const bool may_have_results =
            task_end.cause == Cause::completed || (task_end.cause == Cause::unknown && is_last);
        if (may_have_results && !plan_.local && now_ < task_end.time + record_delay) {
            work_state.assigned = run_state_.waits_for_time = true;
        } else if (was_under_way || !testimony.made_progress) {
            strike(work_state, task_end.message);
        }
    }

    static void strike(WorkState& work_state, const std::string& message) {
        if (++work_state.failed_attempts < most_attempts) return;
        settle(work_state, Status::lost,
               fmt::format("tried {} times; the last time {}", most_attempts, message));
    }

    void apply_cancel(WorkState& work_state) const {
        if (records_.is_cancelled() && !is_settled(work_state.status) && !work_state.assigned) {
            settle(work_state, Status::cancelled, records_.cancel_reason);
        }
    }

    // In a validation the node that it ran on may be the cause.
    [[nodiscard]] std::string fate_of(const WorkState& build) const {
        if (build.status == Status::skipped) return "did not run";
        return plan_.validation && build.result != nullptr ? "failed on " + build.result->node
                                                           : "failed";
    }

    void conclude_case(const Case& one, WorkState& work_state) const {
        if (!one.skip_reason.empty()) settle(work_state, Status::skipped, one.skip_reason);
        for (const auto& node : plan_.shapes[one.shape].nodes) {
            const auto found = run_state_.absent.find(node);
            if (found != run_state_.absent.end() && !is_settled(work_state.status) &&
                !work_state.assigned)
                settle(work_state, Status::skipped, fmt::format("{}: {}", node, found->second));
        }
        const WorkState* build = one.build ? &run_state_.builds.at(*one.build) : nullptr;
        if (!is_settled(work_state.status) && build != nullptr && is_settled(build->status) &&
            build->status != Status::passed) {
            const std::string& reason =
                build->result != nullptr ? build->result->reason : build->reason;
            const bool has_failed = build->result != nullptr && build->status != Status::lost;
            settle(work_state, has_failed ? Status::failed : build->status,
                   build->status == Status::cancelled
                       ? reason
                       : fmt::format("{} {}: {}", plan_.builds[*one.build].id, fate_of(*build),
                                     reason));
        }
        // A case is not called cancelled while its build may still be running.
        if (build == nullptr || is_settled(build->status)) apply_cancel(work_state);
        if (work_state.first == nullptr ||
            (work_state.status != Status::passed && work_state.status != Status::cancelled))
            return;
        work_state.repeats.push_back(std::exchange(work_state.result, work_state.first));
        settle(work_state, work_state.first->status, "");
    }

    const Plan& plan_;
    const RunRecords& records_;
    double now_;
    RunState run_state_;
    std::map<std::pair<std::size_t, std::size_t>, TaskProgress> testimonies_;
};

}  // namespace

RunState run_state(const Plan& plan, const RunRecords& records, double now) {
    return StateBuilder(plan, records, now).run_state();
}

}  // namespace daisyflow
