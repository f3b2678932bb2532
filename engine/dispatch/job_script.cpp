#include "dispatch/job_script.h"

#include <fmt/core.h>
#include <sys/wait.h>

#include <algorithm>

#include "base/text.h"
#include "base/time.h"
#include "process/run_process.h"

namespace daisyflow {
namespace {

// Without the run directory there is no log to write to, so the exit status carries the error.
constexpr int exit_no_directory = 90;
constexpr int exit_no_worker = 91;
constexpr int exit_cannot_execute = 126;
constexpr int exit_not_found = 127;

// Slurm reports this signal for a job whose output file it could not create.
constexpr int signal_no_output = 53;
constexpr const char* no_output = "Slurm could not open its log of the task";

struct Start {
    int umask;
    Path directory;
    std::string writable;  // a folder in the directory, which must be writable
    std::string log;       // relative to the directory
    std::string installation;
    std::string role;
    bool logs_in;
    std::string arguments;  // after the directory
};

std::string script_of(const Start& start) {
    return fmt::format(
        R"(#!/bin/sh
run={run}
if [ ! -d "$run/{writable}" ]; then
    # NFS remembers that a name was absent until its folder is listed.
    above=$run/{writable}
    while [ -n "$above" ] && ! ls -f "$above" >/dev/null 2>&1; do above=${{above%/*}}; done
fi
[ -d "$run/{writable}" ] && [ -w "$run/{writable}" ] || exit {no_directory}
umask 077 # the login scripts may print anything
exec >>"$run/{log}" 2>&1
umask {umask:03o}
program={installation}/libexec/daisyflow/$(uname -m)/daisyflow-{role}
if [ ! -x "$program" ]; then
    echo "there is no $program; install daisyflow for $(uname -m) there," \
        "or set this partition's 'installation' in partitions.yaml"
    exit {no_worker}
fi
exec {login}"$program" "$run" {arguments}
)",
        fmt::arg("umask", start.umask), fmt::arg("run", shell_quoted(start.directory.string())),
        fmt::arg("writable", start.writable), fmt::arg("no_directory", exit_no_directory),
        fmt::arg("log", start.log), fmt::arg("installation", shell_quoted(start.installation)),
        fmt::arg("role", start.role), fmt::arg("no_worker", exit_no_worker),
        fmt::arg("login", start.logs_in ? R"(bash -lc 'exec "$0" "$@"' )" : ""),
        fmt::arg("arguments", start.arguments));
}

}  // namespace

std::string job_script(const Plan& plan, const RunDirectory& directory, std::size_t number,
                       const Batch& batch) {
    const bool keeps = batch.purpose == JobPurpose::keep;
    const std::string task = keeps || plan.local || batch.is_plain ? "0" : "$SLURM_ARRAY_TASK_ID";
    const std::string kind_of_keeper = plan.local ? "local" : "job";
    std::string installation = keeps && !batch.asks_as_task
                                   ? plan.keeper.installation
                                   : plan.target_of(batch.shape).installation;
    if (installation.empty()) installation = plan.installation;
    return script_of({plan.umask, directory.root(), "batches", RunDirectory::task_log(number, task),
                      installation, keeps ? "keeper" : "worker", !plan.local,
                      keeps ? kind_of_keeper : fmt::format("{} {}", number, task)});
}

std::string schedule_script(const Schedule& schedule, const Path& directory, double due) {
    return script_of({schedule.umask, directory, "firings", "log",
                      schedule.keeper.installation.empty() ? schedule.installation
                                                           : schedule.keeper.installation,
                      "keeper", true, fmt::format("night {:.0f}", due)});
}

std::string slurm_log(std::size_t batch, const std::string& task) {
    return fmt::format("logs/slurm-{}-{}.log", batch, task);
}

std::string slurm_log_pattern(const RunDirectory& directory, std::size_t number,
                              const Batch& batch) {
    std::string pattern;
    for (const char letter : directory.root().string()) {
        // Slurm drops a backslash, and then expands nothing.
        if (letter == '\\') return "";
        pattern.append(letter == '%' ? 2 : 1, letter);
    }
    return pattern + '/' + slurm_log(number, batch.is_plain ? "0" : "%a");
}

bool has_failed_to_open_slurm_log(const RunRecords& records) {
    return std::ranges::any_of(records.batches, [](const BatchState& state) {
        return std::ranges::any_of(state.task_ends, [](const auto& entry) {
            return entry.second.message.starts_with(no_output);
        });
    });
}

std::string state_in_slurm_log(const std::string& log) {
    const Pairs states{{"DUE TO PREEMPTION", "PREEMPTED"},
                       {"DUE TO TIME LIMIT", "TIMEOUT"},
                       {"DUE TO NODE FAILURE", "NODE_FAIL"}};
    for (const auto& [words, state] : states) {
        if (log.find(words) != std::string::npos) return state;
    }
    return "";
}

bool shows_prolog_failure(const std::string& log) {
    return log.find("Error running slurm prolog") != std::string::npos;
}

TaskEnd task_end_of(const JobState& state, const RunDirectory& directory, const std::string& log) {
    using Cause = TaskEnd::Cause;
    const std::string where = state.node.empty() ? "" : " on " + state.node;
    const std::string said = log.empty() ? "" : ": " + join(split(last_lines(log), "\n"), " | ");
    const Outcome outcome = Outcome::from_wait_status(state.wait_status);
    const int status =
        state.state == "FAILED" && outcome.end == Outcome::End::exited ? outcome.code : 0;
    const double now = wall_time();
    if (state.state == "FAILED" && WTERMSIG(state.wait_status) == signal_no_output)
        return {Cause::broken, no_output + where, now};
    if (status == exit_no_directory) {
        return {Cause::node_unusable,
                fmt::format("the run directory {} is absent or read-only{}; set DAISYFLOW_HOME to "
                            "a folder that the nodes share",
                            directory.root().string(), where),
                now};
    }
    if (status == exit_no_worker || status == exit_cannot_execute || status == exit_not_found ||
        status == exit_bad_input) {
        return {Cause::node_unusable, fmt::format("daisyflow cannot start{}{}", where, said), now};
    }
    if (state.state == "CANCELLED") return {Cause::cancelled, "its job was cancelled", now};
    if (state.state == "COMPLETED") {
        return {Cause::completed,
                fmt::format("its task ended{} without recording a result{}", where, said), now};
    }
    if (state.state.empty()) {
        return {Cause::unknown, "its task is gone without recording a result" + said, now};
    }
    const std::string how =
        state.state == "FAILED" ? outcome.describe() : "ended as " + state.state;
    return {state.state == "PREEMPTED" ? Cause::preempted : Cause::broken,
            fmt::format("its task {}{}{}", how, where, said), now};
}

}  // namespace daisyflow
