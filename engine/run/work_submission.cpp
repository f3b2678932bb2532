// The part of Run that submits builds and cases, within what the site's rules let it.
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "base/time.h"
#include "dispatch/job_script.h"
#include "process/process_table.h"
#include "run/job_array_packing.h"
#include "run/run.h"
#include "run/slurm_job_requests.h"
#include "run/submit_backoff.h"

namespace daisyflow {
namespace {

bool is_on_node() {
    return !variable("SLURMD_NODENAME").empty();
}

// Returns the partitions, as indices into the plan's targets, that have refused an array. One that
// refused it to a node may refuse that node everything.
std::vector<std::size_t> targets_without_arrays(const Plan& plan, const RunRecords& records) {
    std::vector<std::size_t> targets;
    for (const BatchState& state : records.batches) {
        if (state.submission && state.submission->answer == SubmitResult::Answer::no_arrays &&
            (!state.batch.from_node || is_on_node()))
            targets.push_back(plan.shapes[state.batch.shape].target);
    }
    return targets;
}

bool has_accepted_from_node(const Plan& plan, const RunRecords& records, std::size_t target) {
    return std::ranges::any_of(records.batches, [&](const BatchState& state) {
        return state.accepted() && state.batch.from_node &&
               state.batch.purpose != JobPurpose::keep &&
               plan.shapes[state.batch.shape].target == target;
    });
}

}  // namespace

void Run::submit_missing() {
    for (const auto& earlier : plan_.after) {
        if (!RunDirectory(earlier).has_plan() || RunDirectory(earlier).is_finished()) continue;
        waiting_.push_back(fmt::format("run {} is first", Path(earlier).filename().string()));
        return;
    }
    double since = last_task_end(records_);
    // The `finish` step needs the report, which the next step writes if it is missing.
    for (bool again = true; again && (!run_state_.is_complete() || evaluated_);) {
        again = submit_ready_work(since);
        run_state_ = run_state(plan_, records_, wall_time());
    }
}

bool Run::submit_ready_work(double& since) {
    using Answer = SubmitResult::Answer;
    held_back_.reset();
    for (Batch& batch :
         next_batches(plan_, records_, run_state_, targets_without_arrays(plan_, records_))) {
        const std::size_t shape = batch.shape;
        const bool is_array = batch.tasks.size() > 1;
        const bool is_due = wall_time() >= backoff_of_work(plan_, records_, shape, since).until;
        if (is_due && !is_barred_) {
            if (!submit(std::move(batch))) return false;
            const auto& submission = records_.batches.back().submission;
            const Answer answer = submission ? submission->answer : Answer::abandoned;
            if (answer == Answer::no_arrays || (answer == Answer::deferred && is_array))
                return true;
            if (answer == Answer::deferred && give_way_to_work(submission->message)) {
                since = wall_time();
                return true;
            }
            if (answer == Answer::barred) keeper_error_ = submission->message;
            is_barred_ = answer == Answer::barred;
        }
        const Backoff backoff = backoff_of_work(plan_, records_, shape, since);
        if (backoff.message.empty()) continue;
        if (!held_back_) held_back_ = HeldBack{backoff.until, false};
        held_back_->until = std::min(held_back_->until, backoff.until);
        held_back_->was_tried = held_back_->was_tried || is_due;
        add_new(waiting_, fmt::format("{}: not yet accepted: {}", plan_.target_of(shape).name,
                                      backoff.message));
    }
    return false;
}

// A refusal loses the work only once nothing else is left to try.
SubmitResult::Answer Run::meaning_of_refusal(const Batch& batch) const {
    using Answer = SubmitResult::Answer;
    if (plan_.local || batch.purpose == JobPurpose::keep) return Answer::refused;
    if (!batch.is_plain) return Answer::no_arrays;
    const bool may_be_barred =
        !own_job_.empty() &&
        !has_accepted_from_node(plan_, records_, plan_.shapes[batch.shape].target);
    return may_be_barred ? Answer::barred : Answer::refused;
}

bool Run::submit(Batch batch, const Strings& after_any) {
    const std::size_t number = records_.batches.size();
    batch.claimant = identity_of(::getpid());
    batch.claimed = wall_time();
    batch.from_node = is_on_node();
    if (!directory_.claim_batch(number, batch)) return false;
    JobRequest request = request_for(plan_, directory_, number, batch);
    if (request.resources.memory_is_default && has_met_memory_limit(records_))
        request.resources.clear_memory();
    if (has_failed_to_open_slurm_log(records_)) request.output.clear();
    request.after_any = after_any;
    if (auto answer = dispatcher_->submit(request)) {
        if (answer->answer == SubmitResult::Answer::refused)
            answer->answer = meaning_of_refusal(batch);
        directory_.record_submit_result(number, *answer);
    }
    // Other processes' batches are not read here: they could contain the work already packed.
    records_.batches.push_back({std::move(batch), directory_.read_submit_result(number)});
    return true;
}

}  // namespace daisyflow
