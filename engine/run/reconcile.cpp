#include "run/reconcile.h"

#include <unistd.h>

#include <algorithm>
#include <set>

#include "base/process_table.h"
#include "dispatch/job_script.h"
#include "run/requests.h"

namespace daisyflow {
namespace {

// Seconds after its claim by which a submit has surely landed: if its claimant is known to be done
// with it, and if that cannot be known. A job that lands even later finds its batch given up.
constexpr double settled_after = 10;
constexpr double stale_after = 150;

std::string job_of(std::size_t number, const Facts& facts, const std::vector<JobState>& states) {
    for (const JobState& state : states) {
        if (batch_of(state.token) == number) return state.job;
    }
    for (const auto& [name, attempt] : facts.attempts) {
        if (attempt.batch == number) return attempt.job;
    }
    return "";
}

std::string end_of_log(const Path& file) {
    constexpr std::uintmax_t most = 4096;
    std::error_code error;
    const auto size = std::filesystem::file_size(file, error);
    return error ? "" : read_if_present(file, size - std::min(size, most)).value_or("");
}

}  // namespace

Pairs jobs_to_watch(const Plan& plan, const Facts& facts, const Survey& survey) {
    std::set<std::size_t> numbers;
    for (const TaskId& id : survey.active) numbers.insert(id.batch);
    for (std::size_t number = facts.batches.size(); number-- > 0;) {
        if (facts.batches[number].batch.purpose != Purpose::keep ||
            !facts.batches[number].accepted())
            continue;
        numbers.insert(number);
        break;
    }
    Pairs jobs;
    for (const std::size_t number : numbers)
        jobs.emplace_back(token_of(plan, number), facts.batches[number].submission->job);
    return jobs;
}

void settle_claims(const RunDirectory& directory, const Facts& facts,
                   const std::vector<JobState>& states, double now) {
    for (std::size_t number = 0; number < facts.batches.size(); ++number) {
        if (facts.batches[number].submission) continue;
        const Batch& batch = facts.batches[number].batch;
        const bool is_done = batch.claimant == identity_of(::getpid()) ||
                             liveness_of(batch.claimant) == Liveness::ended;
        if (const std::string job = job_of(number, facts, states); !job.empty()) {
            directory.record_submission(number, {Submission::Answer::accepted, job, "", now});
        } else if (now > batch.claimed + (is_done ? settled_after : stale_after)) {
            directory.record_submission(
                number, {Submission::Answer::abandoned, "", "its submit got no answer", now});
        }
    }
}

void record_endings(const RunDirectory& directory, const Facts& facts, const Survey& survey,
                    const std::vector<JobState>& states) {
    for (const TaskId& id : survey.active) {
        JobState found{.phase = JobState::Phase::ended};
        bool job_is_known = false;
        for (const JobState& state : states) {
            if (batch_of(state.token) != id.batch) continue;
            job_is_known = true;
            if (contains(state.tasks, id.task)) found = state;
        }
        if (found.phase != JobState::Phase::ended) continue;
        const Path log =
            directory.root() / RunDirectory::task_log(id.batch, std::to_string(id.task));
        const bool has_started =
            path_exists(log) || std::ranges::any_of(facts.attempts, [&](const auto& entry) {
                return entry.second.batch == id.batch && entry.second.task == id.task;
            });
        // A pending element that is cancelled alone leaves no record in Slurm.
        if (found.job.empty() && job_is_known && !has_started) found.state = "CANCELLED";
        directory.record_ending(id.batch, id.task, ending_of(found, directory, end_of_log(log)));
    }
}

}  // namespace daisyflow
