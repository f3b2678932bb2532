#include "schedule/slurm_job_chain.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/cron_expression.h"
#include "base/text.h"
#include "base/time.h"
#include "base/units.h"
#include "dispatch/job_script.h"
#include "dispatch/slurm_dispatcher.h"
#include "dispatch/slurm_helper_protocol.h"
#include "dispatch/slurm_limit_reasons.h"
#include "run/slurm_job_requests.h"

namespace daisyflow {
namespace {

std::string token_prefix(const Schedule& schedule) {
    return fmt::format("{}:schedule-{}:", job_prefix, schedule.id);
}

double due_of(const JobState& job) {
    return parse_number(job.token.substr(job.token.rfind(':') + 1)).value_or(0);
}

std::string token_for(const Schedule& schedule, double due) {
    return fmt::format("{}{:.0f}", token_prefix(schedule), due);
}

std::vector<JobState> live_jobs(const Schedule& schedule, const ScheduleDirectory::Jobs& recorded) {
    Pairs known;
    known.reserve(recorded.size());
    for (const auto& [due, job] : recorded) known.emplace_back(token_for(schedule, due), job);
    auto jobs = slurm_dispatcher(schedule.slurm_conf)->poll(token_prefix(schedule), known);
    std::erase_if(jobs, [](const JobState& job) { return job.phase == JobState::Phase::ended; });
    return jobs;
}

std::vector<JobState> live_jobs(const Schedule& schedule) {
    return live_jobs(schedule, ScheduleDirectory::of(schedule.id).read_jobs());
}

// The latest ids stay in any case, so that a job which was replaced can still find that out.
void forget_old_jobs(const ScheduleDirectory& directory, const std::vector<JobState>& live) {
    constexpr std::size_t kept = 8;
    for (auto jobs = directory.read_jobs(); jobs.size() > kept; jobs.erase(jobs.begin())) {
        if (std::ranges::find(live, jobs.begin()->second, &JobState::job) == live.end())
            directory.forget_job(jobs.begin()->first);
    }
}

JobRequest request_for_start(const Schedule& schedule, double due) {
    return {.name = fmt::format("{}-schedule", job_prefix),
            .token = token_for(schedule, due),
            .partition = join(schedule.keeper.partitions, ","),
            .resources = schedule.keeper.resources,
            .time_limit = schedule.keeper.time_limit,
            .script = schedule_script(schedule, ScheduleDirectory::of(schedule.id).root(), due),
            .environment = login_environment(schedule.slurm_conf, schedule.submitter),
            .requeueable = true,
            .begin = due,
            .sbatch_variables = schedule.submitter.sbatch_variables};
}

std::string cause_and_remedy(const std::optional<SubmitResult>& answer) {
    if (!answer) return "it gave no answer; add the schedule again later";
    if (answer->answer == SubmitResult::Answer::deferred) return answer->message + needs_room;
    return answer->message + (variable("SLURMD_NODENAME").empty()
                                  ? "; add the schedule again later"
                                  : "; a schedule needs nodes that may submit jobs");
}

}  // namespace

std::optional<double> next_due(const Schedule& schedule, double after) {
    std::optional<double> first;
    for (const CronTiming& timing : schedule.timings) {
        if (const auto due = Cron(timing.cron).next(after, timing.zone))
            first = std::min(*due, first.value_or(*due));
    }
    return first;
}

std::vector<double> renew_schedule(const Schedule& schedule, double after) {
    std::vector<double> wanted;
    for (auto due = next_due(schedule, after); due && wanted.size() < 2;
         due = next_due(schedule, *due))
        wanted.push_back(*due);
    const auto slurm = slurm_dispatcher(schedule.slurm_conf);
    std::vector<double> running;
    Strings needless;
    const auto directory = ScheduleDirectory::of(schedule.id);
    const auto live = live_jobs(schedule);
    forget_old_jobs(directory, live);
    for (const JobState& job : live) {
        if (job.phase == JobState::Phase::running) running.push_back(due_of(job));
        const bool is_wanted = std::erase(wanted, due_of(job)) > 0;
        if (is_wanted) directory.record_job(due_of(job), job.job);
        if (!is_wanted && job.phase == JobState::Phase::pending && due_of(job) > after)
            needless.push_back(job.job);
    }
    slurm->cancel(needless);
    for (const double due : wanted) {
        directory.forget_job(due);
        const auto answer = slurm->submit(request_for_start(schedule, due));
        if (!answer || answer->answer != SubmitResult::Answer::accepted)
            throw SystemError("Slurm did not take the schedule's job: " + cause_and_remedy(answer));
        directory.record_job(due, answer->job);
    }
    return running;
}

std::string why_queue_is_too_small(const Schedule& schedule) {
    // The trial stands for a start that is running and one task. It is cancelled long before then.
    constexpr double day = 24 * 3600;
    JobRequest trial = request_for_start(schedule, wall_time() + day);
    trial.name = trial.token = fmt::format("{}-trial", job_prefix);
    trial.script = "#!/bin/sh\n";
    trial.tasks = 2;
    const auto slurm = slurm_dispatcher(schedule.slurm_conf);
    const auto answer = slurm->submit(trial);
    if (answer && answer->answer == SubmitResult::Answer::accepted) slurm->cancel({answer->job});
    if (!answer || answer->answer != SubmitResult::Answer::deferred) return "";
    return "at present Slurm would not take the schedule's runs: " + answer->message + needs_room;
}

void cancel_jobs_of(const Schedule& schedule, const ScheduleDirectory::Jobs& recorded) {
    Strings pending;
    for (const JobState& job : live_jobs(schedule, recorded)) {
        if (job.phase == JobState::Phase::pending) pending.push_back(job.job);
    }
    slurm_dispatcher(schedule.slurm_conf)->cancel(pending);
}

std::optional<ScheduledStart> missed_start(const Schedule& schedule, double before) {
    // The jobs are listed first, because one that ends meanwhile has then recorded its start.
    const auto jobs = live_jobs(schedule);
    const double last = std::max(schedule.added, ScheduleDirectory::of(schedule.id).last_due());
    // A schedule that is due every minute may have been stalled for a year.
    constexpr std::size_t most = 1000;
    std::vector<double> missed;
    for (auto due = next_due(schedule, last); due && *due < before && missed.size() < most;
         due = next_due(schedule, *due)) {
        if (std::ranges::find(jobs, *due, due_of) == jobs.end()) missed.push_back(*due);
    }
    if (missed.empty()) return std::nullopt;
    return ScheduledStart{
        .due = missed.back(),
        .trouble = fmt::format(
            "no job ran for {}{}: it was cancelled, no node could launch it, or the one before it "
            "started too late to queue it",
            format_utc(missed.back()),
            missed.size() > 1 ? ", nor for " + counted(missed.size() - 1, "earlier time") : "")};
}

std::string why_jobs_have_stalled(const Schedule& schedule) {
    const auto jobs = live_jobs(schedule);
    if (jobs.empty()) return "Slurm holds no job for it; `daisyflow schedule add` starts it again";
    const JobState& first = *std::ranges::min_element(jobs, {}, due_of);
    if (const std::string limit = permanent_limit_message(first.reason);
        !limit.empty() || first.reason.find("Held") != std::string::npos)
        return fmt::format("its job {} cannot start: {}", first.job,
                           limit.empty() ? first.reason : limit);

    // Seconds that a short job may well have to wait for a node.
    constexpr double usual_wait = 3 * 3600;
    const double now = wall_time();
    const bool is_overdue =
        due_of(first) < now - usual_wait || due_of(std::ranges::max(jobs, {}, due_of)) < now;
    if (first.phase != JobState::Phase::pending || !is_overdue) return "";
    return fmt::format("its job {} has waited since {} ({}); it goes on once that can start",
                       first.job, format_utc(due_of(first)), first.reason);
}

}  // namespace daisyflow
