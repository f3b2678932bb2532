#include "schedule/add_list_remove.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/cron_expression.h"
#include "base/spelling_suggestion.h"
#include "base/text.h"
#include "base/time.h"
#include "dispatch/slurm_dispatcher.h"
#include "run/run.h"
#include "run/run_summaries.h"
#include "run/slurm_job_requests.h"
#include "schedule/schedule_directory.h"
#include "schedule/slurm_job_chain.h"
#include "store/git/branch_clone.h"
#include "store/git/checkout_status.h"
#include "store/home_directory.h"
#include "store/json_encoding.h"
#include "store/workspace/snapshot.h"
#include "submit/prepare_runs.h"
#include "submit/sbatch_variables.h"

namespace daisyflow {
namespace {

Path whole_path(const std::string& file) {
    return std::filesystem::weakly_canonical(std::filesystem::absolute(file));
}

std::string id_for(const Path& file, const std::string& branch) {
    return digest_of(file.string() + '\n' + branch).substr(0, 8);
}

// Returns why a local schedule seems to be missing from the crontab, or an empty string.
std::string why_cron_has_stalled(const Schedule& schedule,
                                 const std::optional<ScheduledStart>& last) {
    // A crontab line that was written by hand may use another time zone.
    constexpr double grace = 15 * 3600;
    const auto due = next_due(schedule, std::max(schedule.added, last ? last->due : 0));
    if (!due || wall_time() < *due + grace) return "";
    return fmt::format(
        "it did not start at {}; `daisyflow schedule add` prints its line for the crontab",
        format_utc(*due));
}

// Returns Slurm's answer if the run has nothing in the queue, because its work was deferred.
std::string why_run_has_no_place(const std::string& id) {
    const RunDirectory directory = run_directory_of(id);
    if (!directory.has_plan() || directory.is_finished()) return "";
    const Run run(directory);
    const auto& batches = run.records().batches;
    const auto last = std::find_if(batches.rbegin(), batches.rend(), [](const BatchState& state) {
        return state.batch.purpose != JobPurpose::keep;
    });
    if (!run.current_state().active.empty() || last == batches.rend() || !last->submission ||
        last->submission->answer != SubmitResult::Answer::deferred)
        return "";
    return fmt::format("run {} is not yet accepted: {}{}", id, last->submission->message,
                       needs_room);
}

ScheduleState state_of(const Schedule& schedule) {
    ScheduleState state{schedule, next_due(schedule, wall_time())};
    if (const auto starts = ScheduleDirectory::of(schedule.id).latest_starts(); !starts.empty()) {
        state.last = starts.front();
        if (const std::string why = why_run_has_no_place(starts.back().run); !why.empty())
            state.last->trouble = why;
    }
    if (!schedule.local) {
        if (auto missed = missed_start(schedule, wall_time())) state.last = std::move(missed);
    }
    if (state.last && !state.last->run.empty()) {
        const RunDirectory directory = run_directory_of(state.last->run);
        state.last_status =
            directory.has_plan() ? name_of(status_of(Run(directory).summary())) : "deleted";
    }
    state.stalled_reason = schedule.local ? why_cron_has_stalled(schedule, state.last)
                                          : why_jobs_have_stalled(schedule);
    if (!schedule.local && !state.stalled_reason.empty()) state.next.reset();
    return state;
}

void tie_to_branch(Schedule& schedule, const std::string& branch) {
    const Path workspace = workspace_of(schedule.file);
    if (!is_checkout(workspace))
        throw InputError(
            fmt::format("--branch needs a git checkout, and {} is in none", schedule.file));
    schedule.remote = remote_of(workspace).empty() ? workspace.string() : remote_of(workspace);
    schedule.file_in_clone =
        Path(schedule.file).lexically_relative(std::filesystem::weakly_canonical(workspace));
    schedule.lineage.branch = branch;
    // Test with a temporary clone, because a run may be using the schedule's own.
    make_directories(home_directory());
    const TemporaryFolder clone(home_directory());
    try {
        follow_branch(schedule.remote, branch, clone.path());
    } catch (const SystemError& error) {
        throw InputError(error.what());
    }
    if (!path_exists(clone.path() / schedule.file_in_clone))
        throw InputError(fmt::format("the branch '{}' has no {}; commit and push it first", branch,
                                     schedule.file_in_clone));
}

std::vector<CronTiming> timings_of(const Workflow& workflow, const std::string& file) {
    std::vector<CronTiming> timings;
    for (const Trigger& trigger : workflow.triggers)
        timings.insert(timings.end(), trigger.timings.begin(), trigger.timings.end());
    if (timings.empty())
        throw InputError(fmt::format(
            "{} has no schedule; add 'on: {{schedule: [{{cron: \"0 2 * * *\"}}]}}'", file));
    for (const CronTiming& timing : timings) {
        if (!Cron(timing.cron).next(wall_time(), timing.zone))
            throw InputError(fmt::format("{}: \"{}\" never comes; correct its day and month", file,
                                         timing.cron));
    }
    return timings;
}

// A local schedule also stores the variables that 'inherit_env' names, because cron sets few.
Environment environment_for(Plan plan) {
    plan.local = false;
    Environment environment = inherited_environment(plan);
    for (const auto& [name, value] : current_environment()) {
        if (is_sbatch_variable(name)) environment[name] = value;
    }
    environment["DAISYFLOW_HOME"] = home_directory();
    for (const char* name : {"DAISYFLOW_SCRATCH", "DAISYFLOW_PARTITIONS"}) {
        if (!variable(name).empty()) environment[name] = whole_path(variable(name));
    }
    return environment;
}

}  // namespace

AddedSchedule add_schedule(const std::string& file, const std::string& branch, bool local) {
    if (std::filesystem::is_directory(file))
        throw InputError(file + " is a folder; name one workflow");
    SubmitRequest request{{file}};
    request.selection.local = local || !slurm_is_configured();
    const PreparedRuns prepared_runs = prepare_runs(request);
    if (!prepared_runs.errors.empty()) throw InputError(join(prepared_runs.errors, "\n"));
    const Plan& plan = prepared_runs.runs.at(0).plan;
    Schedule schedule{.id = id_for(whole_path(file), branch),
                      .file = whole_path(file),
                      .timings = timings_of(*prepared_runs.runs[0].source.workflow, file),
                      .lineage = {project_of(plan.workspace), plan.workflow},
                      .notify = plan.notify,
                      .local = plan.local,
                      .slurm_conf = plan.slurm_conf,
                      .submitter = plan.submitter,
                      .installation = plan.installation,
                      .umask = plan.umask,
                      .keeper = plan.keeper};
    if (!plan.local && plan.keeper.partitions.empty())
        throw InputError(
            "none of the workflow's partitions can run the schedule's job; set 'keeper_partition' "
            "in partitions.yaml");
    if (!branch.empty()) tie_to_branch(schedule, branch);

    const auto directory = ScheduleDirectory::of(schedule.id);
    const auto earlier = directory.read();
    // If the times or the scheduler have changed, no earlier start counts as missed.
    const bool goes_on =
        earlier && earlier->timings == schedule.timings && earlier->local == schedule.local;
    schedule.added = goes_on ? earlier->added : wall_time();
    const Environment environment = environment_for(plan);
    const bool is_new = !earlier || encode(*earlier) != encode(schedule);
    if (is_new || environment != directory.read_environment())
        directory.write(schedule, environment);
    if (is_new && earlier && !earlier->local) cancel_jobs_of(*earlier, directory.read_jobs());
    if (!schedule.local) renew_schedule(schedule, wall_time());
    Strings notes = prepared_runs.notes;
    if (const std::string why = is_new && !schedule.local ? why_queue_is_too_small(schedule) : "";
        !why.empty())
        notes.push_back("warning: " + why);
    return {state_of(schedule), is_new, notes};
}

std::vector<ScheduleState> list_schedules() {
    std::vector<ScheduleState> states;
    for (const Schedule& schedule : ScheduleDirectory::all()) states.push_back(state_of(schedule));
    return states;
}

bool is_due(const Schedule& schedule, double now) {
    constexpr double hour = 3600;
    const auto due = next_due(
        schedule,
        std::max({schedule.added, ScheduleDirectory::of(schedule.id).last_due(), now - hour}));
    return due && *due <= now;
}

Schedule find_schedule(const std::string& name, const std::string& branch) {
    std::vector<Schedule> found = ScheduleDirectory::all();
    Strings names;
    for (const Schedule& one : found) names.push_back(one.lineage.workflow);
    if (const auto exact = ScheduleDirectory::of(id_for(whole_path(name), branch)).read())
        return *exact;
    std::erase_if(found, [&](const Schedule& one) {
        return (one.id != name && one.lineage.workflow != name && one.file != whole_path(name)) ||
               (!branch.empty() && one.lineage.branch != branch);
    });
    if (found.empty())
        throw InputError(
            fmt::format("there is no schedule '{}'; {}", name, suggestion(name, names)));
    if (found.size() > 1)
        throw InputError(fmt::format(
            "{} schedules match '{}'; name one by the id that `daisyflow schedule list` shows",
            found.size(), name));
    return found[0];
}

void remove_schedule(const Schedule& schedule) {
    const auto directory = ScheduleDirectory::of(schedule.id);
    const auto starts = directory.latest_starts();
    const RunDirectory last = run_directory_of(starts.empty() ? "" : starts.back().run);
    const auto jobs = directory.read_jobs();
    // The directory goes first, so that a job which starts meanwhile queues no other.
    directory.remove(last.has_plan() && !last.read_summary());
    if (!schedule.local) cancel_jobs_of(schedule, jobs);
}

}  // namespace daisyflow
