#include "dispatch/job_script.h"

#include <fmt/core.h>

#include "base/process.h"
#include "base/text.h"
#include "base/time.h"

namespace daisyflow {
namespace {

// Without the run directory there is nowhere to write, so the exit status has to say it.
constexpr int exit_no_directory = 90;
constexpr int exit_no_worker = 91;
constexpr int exit_cannot_execute = 126;
constexpr int exit_not_found = 127;

}  // namespace

std::string job_script(const Plan& plan, const RunDirectory& directory, std::size_t number,
                       const Batch& batch) {
    const bool keeps = batch.purpose == Purpose::keep;
    const std::string task = keeps || plan.local ? "0" : "$SLURM_ARRAY_TASK_ID";
    const std::string kind_of_keeper = plan.local ? "local" : "job";
    std::string installation =
        keeps ? plan.keeper.installation : plan.target_of(batch.shape).installation;
    if (installation.empty()) installation = plan.installation;
    return fmt::format(
        R"(#!/bin/sh
umask {umask:03o}
run={run}
[ -d "$run/logs" ] && [ -w "$run/logs" ] || exit {no_directory}
exec >>"$run/{log}" 2>&1
program={installation}/libexec/daisyflow/$(uname -m)/daisyflow-{role}
if [ ! -x "$program" ]; then
    echo "there is no $program; install daisyflow for $(uname -m) there," \
        "or set this partition's 'installation' in partitions.yaml"
    exit {no_worker}
fi
exec {login}"$program" "$run" {arguments}
)",
        fmt::arg("umask", plan.umask), fmt::arg("run", shell_quoted(directory.root().string())),
        fmt::arg("no_directory", exit_no_directory),
        fmt::arg("log", RunDirectory::task_log(number, task)),
        fmt::arg("installation", shell_quoted(installation)),
        fmt::arg("role", keeps ? "keeper" : "worker"), fmt::arg("no_worker", exit_no_worker),
        fmt::arg("login", plan.local ? "" : R"(bash -lc 'exec "$0" "$@"' )"),
        fmt::arg("arguments", keeps ? kind_of_keeper : fmt::format("{} {}", number, task)));
}

Ending ending_of(const JobState& state, const RunDirectory& directory, const std::string& log) {
    using Cause = Ending::Cause;
    const std::string where = state.node.empty() ? "" : " on " + state.node;
    const std::string said = log.empty() ? "" : ": " + join(split(last_lines(log), "\n"), " | ");
    const Outcome outcome = Outcome::from_wait_status(state.wait_status);
    const int status =
        state.state == "FAILED" && outcome.end == Outcome::End::exited ? outcome.code : 0;
    const double now = wall_time();
    if (status == exit_no_directory) {
        return {Cause::unfit,
                fmt::format("the run directory {} is absent or read-only{}; set DAISYFLOW_HOME to "
                            "a folder that "
                            "the nodes share",
                            directory.root().string(), where),
                now};
    }
    if (status == exit_no_worker || status == exit_cannot_execute || status == exit_not_found ||
        status == exit_bad_input) {
        return {Cause::unfit, fmt::format("daisyflow cannot start{}{}", where, said), now};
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
    return {Cause::broken, fmt::format("its task {}{}{}", how, where, said), now};
}

}  // namespace daisyflow
