#include "run/reconcile_job_states.h"

#include <unistd.h>

#include <algorithm>
#include <set>

#include "process/process_table.h"
#include "run/slurm_job_requests.h"

namespace daisyflow {
namespace {

std::string job_of(std::size_t number, const RunRecords& records,
                   const std::vector<JobState>& states) {
    for (const JobState& state : states) {
        if (batch_of(state.token) == number) return state.job;
    }
    for (const auto& [name, attempt] : records.attempts) {
        if (attempt.batch == number) return attempt.job;
    }
    return "";
}

}  // namespace

Pairs jobs_to_watch(const Plan& plan, const RunRecords& records, const RunState& run_state) {
    std::set<std::size_t> numbers;
    for (const TaskId& id : run_state.active) numbers.insert(id.batch);
    const auto keeper = records.last_keeper();
    if (keeper && records.batches[*keeper].accepted()) numbers.insert(*keeper);
    // Where a plugin replaces comments, alarms and backups too are known only by their ids.
    constexpr int most_keepers = 8;
    int keepers = plan.local ? most_keepers : 0;
    for (std::size_t number = records.batches.size(); number-- > 0 && keepers < most_keepers;) {
        const BatchState& state = records.batches[number];
        if (state.batch.purpose != JobPurpose::keep || !state.accepted()) continue;
        numbers.insert(number);
        ++keepers;
    }
    const auto alarm = last_alarm(records);
    if (alarm && records.batches[*alarm].accepted()) numbers.insert(*alarm);
    Pairs jobs;
    for (const std::size_t number : numbers)
        jobs.emplace_back(token_of(plan, number), records.batches[number].submission->job);
    return jobs;
}

bool ended_long_ago(std::size_t batch, const RunRecords& records, const RunState& run_state,
                    double now) {
    constexpr double time_to_leave = 30;
    if (!records.batches[batch].accepted() ||
        std::ranges::count(run_state.active, batch, &TaskId::batch) > 0)
        return false;
    double last = records.batches[batch].batch.claimed;
    for (const auto& [name, attempt] : records.attempts) {
        if (attempt.batch == batch && !attempt.results.empty())
            last = std::max(last, attempt.results.rbegin()->second.finished);
    }
    return now > last + time_to_leave;
}

void resolve_unanswered_submits(const RunDirectory& directory, const RunRecords& records,
                                const std::vector<JobState>& states, double now) {
    for (std::size_t number = 0; number < records.batches.size(); ++number) {
        if (records.batches[number].submission) continue;
        const Batch& batch = records.batches[number].batch;
        const bool is_done = batch.claimant == identity_of(::getpid()) ||
                             liveness_of(batch.claimant) == Liveness::ended;
        if (const std::string job = job_of(number, records, states); !job.empty()) {
            directory.record_submit_result(number, {SubmitResult::Answer::accepted, job, "", now});
        } else if (now > batch.claimed + (is_done ? submit_settled_after : submit_stale_after)) {
            directory.record_submit_result(
                number, {SubmitResult::Answer::abandoned, "", "its submit got no answer", now});
        }
    }
}

}  // namespace daisyflow
