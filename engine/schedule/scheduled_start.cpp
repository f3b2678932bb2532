#include "schedule/scheduled_start.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "base/credential_redactor.h"
#include "base/exception_message.h"
#include "base/text.h"
#include "base/time.h"
#include "dispatch/slurm_dispatcher.h"
#include "process/signals.h"
#include "report/output_formats.h"
#include "run/keeper_roles.h"
#include "run/notify_command.h"
#include "run/run.h"
#include "schedule/slurm_job_chain.h"
#include "store/git/branch_clone.h"
#include "store/home_directory.h"
#include "store/workspace/snapshot.h"
#include "submit/plan_and_create_run.h"
#include "submit/prepare_runs.h"
#include "submit/sbatch_variables.h"

namespace daisyflow {
namespace {

// Retries for a while, so that a restart of the controller does not lose a scheduled run.
template <typename Step>
auto with_retries(const Step& step) {
    constexpr double timeout = 100;
    constexpr double pause = 5;
    for (const double end = steady_time() + timeout;; sleep_unless_stopped(pause)) {
        try {
            return step();
        } catch (const Unreachable&) {
            if (steady_time() > end || stop_requested()) throw;
        }
    }
}

// A job that cannot see the next one queues it again. Only the later of the two goes on, so that
// the jobs cannot multiply.
bool was_replaced(const ScheduleDirectory& directory, double due) {
    const auto jobs = directory.read_jobs();
    const std::string own = variable("SLURM_JOB_ID");
    return !own.empty() && jobs.contains(due) && jobs.at(due) != own;
}

// Returns why this start must be skipped, or an empty string.
std::string why_skipped(const std::vector<ScheduledStart>& earlier,
                        const std::vector<double>& running, double due, bool is_a_job) {
    // Seconds within which a start from cron has either created its run or died.
    constexpr double starting_time = 1800;
    const auto is_starting = [&](const ScheduledStart& other) {
        if (other.trouble != ScheduledStart::unfinished) return false;
        return running.empty() ? due < other.due + starting_time
                               : other.due != due && contains(running, other.due);
    };
    if (std::ranges::any_of(earlier, is_starting))
        return "the previous run was still being submitted";
    if (earlier.empty()) return "";
    const RunDirectory directory = run_directory_of(earlier.back().run);
    if (!directory.has_plan()) return "";
    Run run(directory, is_a_job ? read_plan_in_job(directory) : directory.read_plan());
    with_retries([&] { run.advance(); });
    return run.is_finished() ? "" : fmt::format("run {} was still going", run.plan().run);
}

std::string start_run(const Schedule& schedule, const ScheduleDirectory& directory) {
    SubmitRequest request{{schedule.file}};
    if (!schedule.remote.empty()) {
        follow_branch(schedule.remote, schedule.lineage.branch, directory.clone());
        request.files = {directory.clone() / schedule.file_in_clone};
    }
    request.selection.local = schedule.local;
    request.confirms = true;
    request.project = schedule.lineage.project;
    request.own_branch = schedule.lineage.branch;
    PreparedRuns prepared_runs = with_retries([&] { return prepare_runs(request); });
    if (!prepared_runs.errors.empty()) throw InputError(join(prepared_runs.errors, "\n"));
    PreparedRun& prepared = prepared_runs.runs.at(0);
    prepared.plan.installation = schedule.installation;
    prepared.plan.submitter = schedule.submitter;
    prepared.plan.umask = schedule.umask;
    if (!schedule.local) prepared.plan.slurm_conf = schedule.slurm_conf;
    static_cast<void>(create_run(prepared));
    return prepared.plan.run;
}

void notify_of_error(const Schedule& schedule, const ScheduleDirectory& directory,
                     const std::string& message) {
    if (schedule.notify.empty()) return;
    const std::string& workflow = schedule.lineage.workflow;
    static_cast<void>(
        notify(schedule.notify, markdown_notice(workflow, message),
               {{"DAISYFLOW_STATUS", "failed"}, {"DAISYFLOW_WORKFLOW", workflow}},
               schedule.remote.empty() ? workspace_of(schedule.file) : directory.clone(),
               directory.log()));
}

void take_stored_environment(const ScheduleDirectory& directory, bool is_a_job) {
    // Only the SBATCH_* variables of `schedule add` count, and not those of this node's login.
    for (const auto& [name, value] : current_environment()) {
        if (is_sbatch_variable(name)) ::unsetenv(name.c_str());
    }
    for (const auto& [name, value] : directory.read_environment()) {
        if (!is_a_job || name != "SLURM_CONF") ::setenv(name.c_str(), value.c_str(), 1);
    }
}

}  // namespace

ScheduledStart start_scheduled_run(const ScheduleDirectory& directory, double due) {
    const auto stored = directory.read();
    if (!stored) return {.trouble = "the schedule was removed", .was_skipped = true};
    const bool is_a_job = due > 0;
    if (is_a_job && was_replaced(directory, due))
        return {.trouble = "another job was queued for this time", .was_skipped = true};
    // A job uses the slurm.conf of its node, where the submitter's path may not exist.
    auto schedule = stored;
    if (is_a_job) schedule->slurm_conf = slurm_conf_path();
    take_stored_environment(directory, is_a_job);
    ScheduledStart start{.due = is_a_job ? due : wall_time(),
                         .trouble = ScheduledStart::unfinished};
    std::vector<double> running;
    Strings errors;
    std::string renewal_error;
    try {
        if (is_a_job) {
            running =
                with_retries([&] { return renew_schedule(*schedule, std::max(due, wall_time())); });
            if (const auto missed = with_retries([&] { return missed_start(*schedule, due); }))
                errors.push_back("An earlier start had no run: " + missed->trouble);
        }
    } catch (const SystemError& error) {
        renewal_error = error.what();
        errors.push_back("The next start could not be queued: " + renewal_error);
    }
    directory.make_log_private();
    std::vector<ScheduledStart> earlier;
    do {
        earlier = directory.latest_starts();
        // Slurm starts a job again if its node fails.
        if (!earlier.empty() && earlier.back().due == due && !earlier.back().run.empty())
            return earlier.back();
        start.number = earlier.empty() ? 0 : earlier.front().number + 1;
    } while (!directory.claim_start(start));
    try {
        start.trouble = why_skipped(earlier, running, start.due, is_a_job);
        start.was_skipped = !start.trouble.empty();
        if (!start.was_skipped) start.run = start_run(*stored, directory);
    } catch (const std::exception& error) {
        start.trouble = Redactor(current_environment()).redact(message_of(error));
    }

    // One skipped start is normal after a long run. The second in a row is reported, once.
    const bool is_stuck = start.was_skipped && earlier.size() == 2 && earlier.front().was_skipped;
    if (is_stuck || (start.run.empty() && !start.was_skipped))
        errors.insert(errors.begin(), "The schedule started no run: " + start.trouble);
    if (!renewal_error.empty())
        start.trouble.insert(0, renewal_error + (start.trouble.empty() ? "" : ". Then: "));
    directory.record_start(start);
    if (!errors.empty()) notify_of_error(*schedule, directory, join(errors, "\n"));
    return start;
}

}  // namespace daisyflow
