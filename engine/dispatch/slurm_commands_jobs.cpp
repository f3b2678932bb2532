// Lists, cancels and requeues the user's jobs with squeue, scancel and scontrol.
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "base/text.h"
#include "base/units.h"
#include "dispatch/slurm_commands.h"
#include "dispatch/slurm_programs.h"

namespace daisyflow {
namespace {

// Slurm 22.05 prints the wait status, and later releases "status:signal".
int wait_status_in(const std::string& text) {
    const auto colon = text.find(':');
    const auto first = static_cast<std::int64_t>(parse_number(text.substr(0, colon)).value_or(0));
    if (colon == std::string::npos) return static_cast<int>(first);
    const auto signal = static_cast<int>(parse_number(text.substr(colon + 1)).value_or(0));
    return signal != 0 ? signal : static_cast<int>(first) << 8;
}

// A state that is not known counts as running, so that no work is started twice.
void set_phase(JobState& job, const std::string& word) {
    static const Strings waiting{"PENDING",      "REQUEUED",      "REQUEUE_FED", "REQUEUE_HOLD",
                                 "SPECIAL_EXIT", "RESV_DEL_HOLD", "EXPEDITING"};
    static const Strings ends{"COMPLETED", "CANCELLED", "FAILED",   "TIMEOUT",       "NODE_FAIL",
                              "PREEMPTED", "BOOT_FAIL", "DEADLINE", "OUT_OF_MEMORY", "REVOKED"};
    job.phase = contains(waiting, word) ? JobState::Phase::pending : JobState::Phase::running;
    if (contains(ends, word)) job.state = word;
    // These two hide how the job has ended.
    const bool is_stuck =
        (word == "COMPLETING" || word == "STAGE_OUT") && job.ended > 0 && !may_still_run(job.ended);
    if (is_stuck || !job.state.empty()) job.phase = JobState::Phase::ended;
}

QueuedJob job_from(const Pairs& fields) {
    const auto text = [&](const char* name) { return value_in(fields, name); };
    JobState job{.token = text("Comment") == "(null)" ? "" : text("Comment"),
                 .job = text("ArrayJobID"),
                 .tasks = {0},
                 .node = text("NodeList"),
                 .wait_status = wait_status_in(text("exit_code")),
                 .started = parse_number(text("StartTime")).value_or(0),
                 .ended = parse_number(text("EndTime")).value_or(0)};
    if (text("ArrayTaskID") != "N/A") job.tasks = parse_array_elements(text("ArrayTaskID"));
    set_phase(job, text("State"));
    if (job.phase == JobState::Phase::pending) job.reason = text("Reason");
    return {text("Name"), std::move(job), text("WorkDir"), text("Partition")};
}

}  // namespace

std::vector<QueuedJob> SlurmCommands::list_jobs(const std::string& selection) const {
    static const Strings names{"ArrayJobID", "ArrayTaskID", "State",     "Reason",
                               "NodeList",   "exit_code",   "StartTime", "EndTime",
                               "Name",       "Comment",     "WorkDir",   "Partition"};
    // Names, comments and reasons are free text, so each field ends with a word that none has.
    const std::string end = "|" + random_hex(8) + "|";
    const std::string format = join(names, ":0" + end + ",") + ":0" + end;
    // The default order would cost a further call, for the partitions' priorities.
    CapturedProcess call =
        run_slurm_program({"squeue", selection, "--all", "--local", "--states=all", "--noheader",
                           "--sort=i", "--Format=" + format},
                          conf_);
    // A wrapper may end with status 0 whatever squeue did.
    for (const std::string& line : slurm_messages_in(call.errors)) {
        if (line.starts_with("slurm_load_jobs error")) throw Unreachable(line);
    }
    const std::string output = output_of(std::move(call));
    std::vector<QueuedJob> jobs;
    Pairs fields;
    std::size_t from = 0;
    for (std::size_t to = 0; (to = output.find(end, from)) != std::string::npos;
         from = to + end.size()) {
        std::string field = output.substr(from, to - from);
        // A wrapper may have printed lines of its own.
        if (fields.empty()) field.erase(0, field.rfind('\n') + 1);
        fields.emplace_back(names[fields.size()], std::move(field));
        if (fields.size() == names.size()) jobs.push_back(job_from(std::exchange(fields, {})));
    }
    // A list that is misread would make jobs look as if they had vanished.
    if (!fields.empty() || (jobs.empty() && output.find(job_prefix) != std::string::npos))
        throw SystemError("cannot read what squeue printed; is it a wrapper?\n" +
                          last_lines(output));
    return jobs;
}

std::vector<QueuedJob> SlurmCommands::list_own_jobs() {
    return list_jobs(fmt::format("--user={}", ::getuid()));
}

void SlurmCommands::cancel(const Strings& jobs) {
    Strings arguments{"scancel"};
    arguments.insert(arguments.end(), jobs.begin(), jobs.end());
    // Its status does not tell a job that has just ended from a controller that is down.
    const CapturedProcess call = run_slurm_program(std::move(arguments), conf_);
    for (const std::string& line : slurm_messages_in(call.errors)) {
        const bool has_ended = line.ends_with("already completing or completed") ||
                               line.ends_with("Invalid job id specified") ||
                               line.ends_with("try again later");
        if (!has_ended && (!call.outcome.succeeded() || line.starts_with("Kill job error")))
            throw Unreachable(line);
    }
}

void SlurmCommands::requeue(const std::string& job) {
    static_cast<void>(
        run_slurm_program({"scontrol", "update", "JobId=" + job, "Requeue=1"}, conf_));
    static_cast<void>(output_of(run_slurm_program({"scontrol", "requeue", job}, conf_)));
}

}  // namespace daisyflow
