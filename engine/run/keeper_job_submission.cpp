// The part of Run that keeps a keeper job queued. A keeper is a short job that takes one step and
// queues its successor. If it waited instead, it would block the run's own exclusive tasks on a
// partition of one node.
#include <algorithm>

#include "base/time.h"
#include "dispatch/job_script.h"
#include "dispatch/slurm_limit_reasons.h"
#include "run/job_array_packing.h"
#include "run/run.h"
#include "run/slurm_job_requests.h"

namespace daisyflow {
namespace {

// The delay of the next keeper, in seconds, when it cannot wait for a job's end.
constexpr double keeper_interval = 10;

// A longer dependency list would cost the controller more than a timed keeper does.
constexpr std::size_t most_dependencies = 100;

}  // namespace

// Whether a keeper other than this process is queued or running, or is being submitted.
bool Run::has_keeper() {
    const auto number = records_.last_keeper();
    if (!number) return false;
    const auto& submission = records_.batches[*number].submission;
    if (!submission) return true;
    if (submission->answer == SubmitResult::Answer::abandoned) return false;
    if (submission->answer != SubmitResult::Answer::accepted) {
        keeper_error_ = submission->message;
        return false;
    }
    if (submission->job == own_job_) return false;
    const auto state = std::ranges::find(states_, token_of(plan_, *number), &JobState::token);
    if (state == states_.end()) return *number >= polled_batches_;
    if (state->phase != JobState::Phase::ended) {
        keeper_error_ = permanent_limit_message(state->reason);
        return keeper_error_.empty();
    }
    const Path log = directory_.root() / RunDirectory::task_log(*number, "0");
    const TaskEnd task_end = task_end_of(*state, directory_, read_if_present(log).value_or(""));
    if (task_end.cause == TaskEnd::Cause::node_unusable) keeper_error_ = task_end.message;
    return false;
}

void Run::ensure_keeper() {
    keeper_error_.clear();
    if (!plan_.local && plan_.keeper.partitions.empty()) {
        keeper_error_ =
            "none of its partitions can run one; set 'keeper_partition' in partitions.yaml";
        return;
    }
    // A local keeper blocks no job, so it waits for the run and needs no successor.
    continues_unattended_ = (plan_.local && !own_job_.empty()) || has_keeper();
    const Backoff backoff = backoff_of(records_, JobPurpose::keep, 0);
    const bool may_try =
        keeper_error_.empty() || (backoff.deferrals > 0 && wall_time() >= backoff.until);
    // If the queue is too full for the work, another keeper would take the next free place.
    const bool must_give_way = has_unsubmitted_work_ && own_job_.empty();
    if (must_give_way && !continues_unattended_) keeper_error_ = "the queue is full";
    if (continues_unattended_ || !may_try || must_give_way) return;

    Strings jobs;
    for (const TaskId& id : run_state_.active)
        add_new(jobs, records_.batches[id.batch].submission->job);
    const bool by_time = jobs.empty() || jobs.size() > most_dependencies ||
                         run_state_.waits_for_time || has_unsubmitted_work_;
    if (by_time) jobs.clear();
    if (!submit(keeper_batch(plan_), jobs, by_time ? wall_time() + keeper_interval : 0)) return;
    const BatchState& keeper = records_.batches.back();
    continues_unattended_ = keeper.accepted();
    keeper_error_ = keeper.submission ? keeper.submission->message : "its submit got no answer";
}

// A keeper that is killed queues no successor, so a backup job waits behind each keeper. The backup
// is cancelled once the keeper has a successor, or when the work needs its place in a full queue.
void Run::ensure_backup_keeper() {
    const auto keeper = records_.last_keeper();
    if (!keeper || !records_.batches[*keeper].accepted()) return;
    const std::string job = records_.batches[*keeper].submission->job;
    const auto is_its_backup = [&](const BatchState& state) {
        return state.batch.backs_up == keeper;
    };
    if (continues_unattended_ && !has_unsubmitted_work_ && job != own_job_ &&
        std::ranges::none_of(records_.batches, is_its_backup)) {
        Batch batch = keeper_batch(plan_);
        batch.backs_up = keeper;
        submit(std::move(batch), {job});
    }
    Strings needless;
    for (const JobState& state : states_) {
        const BatchState* batch = find_batch(state, records_);
        if (state.phase != JobState::Phase::pending || batch == nullptr) continue;
        const auto backed = batch->batch.backs_up;
        if (backed && (backed != keeper || has_unsubmitted_work_)) needless.push_back(state.job);
    }
    dispatcher_->cancel(needless);
}

// A keeper that depends on a job would miss the deadline if that job never starts.
void Run::ensure_deadline_keeper(double deadline) {
    const auto is_set = [&](const BatchState& state) { return state.batch.alarm == deadline; };
    if (deadline == 0 || plan_.keeper.partitions.empty() || has_unsubmitted_work_ ||
        std::ranges::any_of(records_.batches, is_set))
        return;
    Batch batch = keeper_batch(plan_);
    batch.alarm = deadline;
    submit(std::move(batch), {}, deadline);
}

}  // namespace daisyflow
