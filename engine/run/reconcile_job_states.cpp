#include "run/reconcile_job_states.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "base/credential_redactor.h"
#include "base/time.h"
#include "dispatch/job_script.h"
#include "dispatch/slurm_limit_reasons.h"
#include "process/process_table.h"
#include "run/slurm_job_requests.h"

namespace daisyflow {
namespace {

// Seconds after its claim by which a submit has reached Slurm: the first if its claimant is known
// to be done, the second otherwise. A job that arrives even later finds its batch abandoned.
constexpr double settled_after = 10;
constexpr double stale_after = 150;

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
    std::error_code error;
    const auto size = std::filesystem::file_size(file, error);
    if (error || size == 0) return "";
    // A task starts from the login environment, which this process probably has too.
    Redactor redactor(directory.read_environment());
    redactor.add(current_environment());
    return redactor.redact(read_if_present(file, size - std::min(size, most)).value_or(""));
}

// Returns the node on which a task failed to launch, or an empty string. A slurmd that cannot
// launch or requeue a job cancels it at once. The last element has the id of the whole array, so
// cancelling it cancels all the others too.
std::string failed_launch(TaskId id, const RunDirectory& directory, const RunRecords& records,
                          const std::vector<JobState>& states) {
    constexpr double at_once = 2;
    for (const std::size_t task : {id.task, records.batches[id.batch].batch.tasks.size() - 1}) {
        const JobState* state = find_task({id.batch, task}, states);
        if (state == nullptr || state->state != "CANCELLED" || state->node.empty()) continue;
        // After a crash of the controller, a log may be left from a start that it has forgotten.
        struct stat log {};
        const bool has_run = ::stat(log_of({id.batch, task}, directory).c_str(), &log) == 0 &&
                             static_cast<double>(log.st_mtime) >= state->started - 1;
        if (!has_run && state->ended - state->started <= at_once) return state->node;
    }
    return "";
}

// Explains a job that Slurm has purged. A keeper sees pre-emption and failures before the purge, so
// a job whose worker was told to stop was cancelled along with that keeper. A job without any trace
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

}  // namespace

Pairs jobs_to_watch(const Plan& plan, const RunRecords& records, const RunState& run_state) {
    std::set<std::size_t> numbers;
    for (const TaskId& id : run_state.active) numbers.insert(id.batch);
    const auto keeper = records.last_keeper();
    if (keeper && records.batches[*keeper].accepted()) numbers.insert(*keeper);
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
        } else if (now > batch.claimed + (is_done ? settled_after : stale_after)) {
            directory.record_submit_result(
                number, {SubmitResult::Answer::abandoned, "", "its submit got no answer", now});
        }
    }
}

void record_task_ends(const RunDirectory& directory, const RunRecords& records,
                      const RunState& run_state, const std::vector<JobState>& states,
                      Dispatcher& dispatcher) {
    using Cause = TaskEnd::Cause;
    std::optional<double> controller_start;
    std::optional<bool> unattended;
    for (const TaskId& id : run_state.active) {
        const JobState* state = find_task(id, states);
        if (state != nullptr && state->phase != JobState::Phase::ended) {
            const std::string limit = permanent_limit_message(state->reason);
            if (limit.empty()) continue;
            directory.record_task_end(
                id.batch, id.task,
                {Cause::node_unusable, "its job could never start: " + limit, wall_time()});
            continue;
        }
        const Path log = log_of(id, directory);
        TaskEnd task_end = task_end_of(state != nullptr ? *state : JobState(), directory,
                                       end_of_log(log, directory));
        if (task_end.cause == Cause::unknown) {
            if (!controller_start) controller_start = dispatcher.describe().started;
            // A controller that was killed forgets its latest jobs. Otherwise the job was purged.
            const bool may_have_vanished =
                *controller_start >= std::floor(records.batches[id.batch].batch.claimed);
            if (!unattended) unattended = is_unattended(directory.read_plan());
            if (!may_have_vanished)
                explain_purged(id, records, path_exists(log), *unattended, task_end);
        }
        const std::string node =
            task_end.cause == Cause::cancelled ? failed_launch(id, directory, records, states) : "";
        if (!node.empty())
            task_end = {Cause::broken, "its job could not be launched on " + node, task_end.time};
        directory.record_task_end(id.batch, id.task, task_end);
    }
}

}  // namespace daisyflow
