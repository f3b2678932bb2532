// The part of Run that keeps a keeper job queued. A keeper is a short job that takes one step and
// queues its successor. If it waited instead, it would block the run's own exclusive tasks on a
// partition of one node.
//
// The keeper waits for the end of any task. Beside it may wait an alarm, a keeper that starts at a
// set time, and a backup, which starts when the keeper has ended.
#include <algorithm>
#include <cmath>

#include "base/time.h"
#include "dispatch/job_script.h"
#include "dispatch/slurm_limit_reasons.h"
#include "run/run.h"
#include "run/slurm_job_requests.h"
#include "run/submit_backoff.h"
#include "run/unavailable_nodes.h"
#include "run/wake_times.h"
#include "store/fallback_keeper.h"

namespace daisyflow {
namespace {

// Seconds between one keeper and a timed one that it queues, however many waits end meanwhile.
constexpr double least_interval = 10;

// A longer dependency list would slow the scheduler. An alarm notices the ends of the other jobs.
constexpr std::size_t most_dependencies = 100;

// Returns the jobs of the active tasks, with the running ones first.
Strings jobs_to_await(const RunRecords& records, const RunState& run_state,
                      const std::vector<JobState>& states) {
    Strings jobs;
    for (const TaskId& id : run_state.active)
        add_new(jobs, records.batches[id.batch].submission->job);
    std::stable_partition(jobs.begin(), jobs.end(), [&](const std::string& job) {
        return std::ranges::any_of(states, [&](const JobState& state) {
            return state.phase == JobState::Phase::running && state.job == job;
        });
    });
    return jobs;
}

// Returns the jobs that have not started, and are pinned to a node that was occupied at first.
Strings jobs_for_busy_nodes(const Plan& plan, const RunRecords& records, const RunState& run_state,
                            const std::vector<JobState>& states) {
    Strings jobs;
    for (const TaskId& id : run_state.active) {
        const BatchState& state = records.batches[id.batch];
        const ResourceGroup& shape = plan.shapes[state.batch.shape];
        const auto delays_it = [&](const ClusterNode& node) {
            return is_occupied(node, shape) && contains(shape.nodes, node.name);
        };
        const auto job = std::ranges::find(states, state.submission->job, &JobState::job);
        if ((job == states.end() || job->phase == JobState::Phase::pending) &&
            std::ranges::any_of(plan.targets[shape.target].pinned, delays_it))
            jobs.push_back(state.submission->job);
    }
    return jobs;
}

}  // namespace

void Run::ensure_keepers() {
    ensure_keeper();
    const bool has_alarm = ensure_alarm();
    ensure_backup_keeper();
    cancel_replaced_keepers();
    const bool is_unkept = keeping_ == Keeping::queue_is_full || keeping_ == Keeping::refused;
    if ((is_unkept || held_back_ || !has_alarm) && !records_.lacks_keeper)
        note_lack_of_keeper(directory_);
}

// Says what has become of the last keeper. If it is `undecided`, another one is needed.
Run::Keeping Run::state_of_keeper(std::size_t number) {
    using Answer = SubmitResult::Answer;
    const auto& submission = records_.batches[number].submission;
    if (!submission) return Keeping::kept;
    if (submission->answer == Answer::abandoned) return Keeping::undecided;
    if (submission->answer != Answer::accepted) {
        keeper_error_ = submission->message;
        return submission->answer == Answer::deferred ? Keeping::queue_is_full : Keeping::refused;
    }
    if (submission->job == own_job_) return Keeping::undecided;
    const auto state = std::ranges::find(states_, token_of(plan_, number), &JobState::token);
    if (state == states_.end())
        return number >= polled_batches_ ? Keeping::kept : Keeping::undecided;
    if (state->phase != JobState::Phase::ended) {
        keeper_error_ = permanent_limit_message(state->reason);
        return keeper_error_.empty() ? Keeping::kept : Keeping::refused;
    }
    const Path log = directory_.root() / RunDirectory::task_log(number, "0");
    const TaskEnd task_end = task_end_of(*state, directory_, read_if_present(log).value_or(""));
    if (task_end.cause != TaskEnd::Cause::node_unusable) return Keeping::undecided;
    keeper_error_ = task_end.message;
    return Keeping::refused;
}

void Run::ensure_keeper() {
    keeping_ = Keeping::refused;
    if (is_barred_) return;
    keeper_error_.clear();
    if (!plan_.local && plan_.keeper.partitions.empty()) {
        keeper_error_ =
            "none of its partitions can run one; set 'keeper_partition' in partitions.yaml";
        return;
    }
    const auto last = records_.last_keeper();
    // A local keeper blocks no job, so it waits for the run and needs no successor.
    keeping_ = plan_.local && !own_job_.empty() ? Keeping::kept : Keeping::undecided;
    if (last && keeping_ != Keeping::kept) keeping_ = state_of_keeper(*last);
    if (keeping_ == Keeping::kept) return;

    if (keeping_ != Keeping::refused && may_queue_keeper())
        queue_keeper(next_keeper_batch(plan_, records_));
    // The site has a rule that the test at submission did not show. It does take the run's tasks.
    if (keeping_ == Keeping::refused && !plan_.local &&
        !records_.batches[records_.last_keeper().value()].batch.asks_as_task) {
        if (auto batch = keeper_batch_like_task(plan_, records_)) queue_keeper(std::move(*batch));
    }
}

bool Run::may_queue_keeper() {
    if (wall_time() < backoff_of_keepers(records_, last_task_end(records_)).until) return false;
    // A keeper must not take the place that work is waiting for. If it is accepted right after the
    // work was not, while no job is about to end, the two are under different limits.
    if (!held_back_ || !own_job_.empty() || (held_back_->was_tried && running_jobs() == 0))
        return true;
    keeping_ = Keeping::queue_is_full;
    keeper_error_ = "the queue is full";
    return false;
}

void Run::queue_keeper(Batch batch) {
    // While work is held back there is no place for an alarm, and each task takes a step itself.
    Strings jobs = held_back_ ? Strings() : jobs_to_await(records_, run_state_, states_);
    // The other tasks would wake a keeper with nothing to do. The alarm notices if one has failed.
    if (Strings last = jobs_for_busy_nodes(plan_, records_, run_state_, states_);
        !last.empty() && !held_back_ && !has_more_to_submit())
        jobs = std::move(last);
    jobs.resize(std::min(jobs.size(), most_dependencies));
    if (jobs.empty()) batch.begin = wake_time(true);
    keeping_ = Keeping::undecided;
    keeper_error_.clear();
    if (!submit(std::move(batch), jobs)) return;
    if (records_.batches.back().submission) {
        keeping_ = state_of_keeper(records_.batches.size() - 1);
    } else {
        keeper_error_ = "its submit got no answer";
    }
}

double Run::end_of_wait() const {
    const double now = wall_time();
    return std::min(end_of_next_wait(plan_, records_, run_state_, now),
                    deadline_ > now ? deadline_ : INFINITY);
}

double Run::wake_time(bool looks) const {
    const double now = wall_time();
    const double time = std::min(end_of_wait(), looks ? next_look(plan_, records_, now) : INFINITY);
    return own_job_.empty() ? time : std::max(time, now + least_interval);
}

// Returns false if the run needs an alarm, and Slurm takes none.
bool Run::ensure_alarm() {
    if (keeping_ != Keeping::kept || held_back_) return true;
    const bool looks = run_state_.waits_for_time ||
                       jobs_to_await(records_, run_state_, states_).size() > most_dependencies;
    const double wanted = wake_time(looks);
    if (std::isinf(wanted)) return true;

    Batch batch = next_keeper_batch(plan_, records_);
    const double latest = end_of_wait() + least_interval;
    const double begin = records_.batches[records_.last_keeper().value()].batch.begin;
    if (begin > 0 && begin <= latest) return true;
    if (const auto number = last_alarm(records_)) {
        const BatchState& last = records_.batches[*number];
        const auto state = std::ranges::find(states_, token_of(plan_, *number), &JobState::token);
        // An alarm that is late is waiting for a node, and another one would do no better.
        const bool is_set =
            state == states_.end()
                ? last.batch.alarm > wall_time() && (!last.accepted() || *number >= polled_batches_)
                : state->phase != JobState::Phase::ended && state->job != own_job_;
        if (is_set && last.batch.alarm <= latest && last.batch.asks_as_task == batch.asks_as_task)
            return !last.submission || last.accepted();
    }
    batch.alarm = wanted;
    return !submit(std::move(batch)) || records_.batches.back().accepted();
}

// A keeper that is killed queues no successor, so a backup job waits behind each keeper.
void Run::ensure_backup_keeper() {
    if (keeping_ != Keeping::kept || held_back_) return;
    const auto keeper = records_.last_keeper();
    const auto is_its_backup = [&](const BatchState& state) {
        return state.batch.backs_up == keeper;
    };
    if (!records_.batches[keeper.value()].accepted() ||
        std::ranges::any_of(records_.batches, is_its_backup))
        return;
    Batch batch = next_keeper_batch(plan_, records_);
    batch.backs_up = keeper;
    submit(std::move(batch), {records_.batches[*keeper].submission->job});
}

bool Run::cancel_pending_keepers(const std::function<bool(std::size_t, const Batch&)>& is_chosen) {
    Strings jobs;
    for (JobState& state : states_) {
        const BatchState* found = find_batch(state, records_);
        if (state.phase != JobState::Phase::pending || found == nullptr ||
            found->batch.purpose != JobPurpose::keep ||
            !is_chosen(batch_of(state.token).value(), found->batch))
            continue;
        jobs.push_back(state.job);
        state = {.token = state.token, .job = state.job, .phase = JobState::Phase::ended};
    }
    dispatcher_->cancel(jobs);
    return !jobs.empty();
}

// The backup of a keeper that has found no place for a successor stays, and tries again.
void Run::cancel_replaced_keepers() {
    const auto keeper = records_.last_keeper();
    if (!keeper || !records_.batches[*keeper].accepted()) return;
    const auto alarm = last_alarm(records_);
    cancel_pending_keepers([&](std::size_t number, const Batch& batch) {
        return batch.alarm > 0 ? number != alarm && records_.batches[alarm.value()].accepted()
                               : batch.backs_up.value_or(number) != *keeper;
    });
}

// Cancels the keepers whose places the work needs, and returns whether there were any. The last one
// goes only if this process stays to replace it, and no running task will free a place.
bool Run::give_way_to_work(const std::string& limit) {
    const bool replaces_keeper =
        is_followed_ && limits_queued_jobs(limit) && running_jobs() <= (own_job_.empty() ? 0U : 1U);
    return cancel_pending_keepers([&](std::size_t, const Batch& batch) {
        return batch.alarm > 0 || batch.backs_up || (replaces_keeper && batch.begin <= wall_time());
    });
}

std::size_t Run::running_jobs() const {
    return static_cast<std::size_t>(
        std::ranges::count(states_, JobState::Phase::running, &JobState::phase));
}

}  // namespace daisyflow
