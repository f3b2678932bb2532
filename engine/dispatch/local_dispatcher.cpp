#include "dispatch/local_dispatcher.h"

#include <fmt/core.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "base/time.h"
#include "process/process_table.h"
#include "process/run_process.h"

namespace daisyflow {
namespace {

// If both of a worker's processes were killed, its commands live on and would disturb the next
// worker. They have its identity in their environment, even if they became daemons.
void end_commands_of(const std::string& worker) {
    const std::string entry = fmt::format("DAISYFLOW_WORKER={}{}", worker, '\0');
    for (const auto& process : list_processes()) {
        try {
            const auto variables = read_if_present(fmt::format("/proc/{}/environ", process.pid));
            if (variables && variables->find(entry) != std::string::npos)
                ::kill(process.pid, SIGKILL);
        } catch (const SystemError&) {
            // The process belongs to another user.
        }
    }
}

JobState state_of(const std::string& token, const std::string& job) {
    JobState state{.token = token, .job = job, .tasks = {0}, .phase = JobState::Phase::running};
    const Liveness liveness = liveness_of(job);
    if (liveness == Liveness::on_another_host) {
        throw Unreachable(fmt::format("this is a local run on {}, where its processes can be seen",
                                      job.substr(0, job.find(':'))));
    }
    if (liveness == Liveness::alive) return state;
    state.phase = JobState::Phase::ended;
    // Only its parent learns how a process ended.
    const pid_t pid = pid_of(job);
    if (::waitpid(pid, &state.wait_status, WNOHANG) == pid && state.wait_status != 0) {
        state.state = "FAILED";
    }
    end_commands_of(job);
    return state;
}

}  // namespace

std::optional<SubmitResult> LocalDispatcher::submit(const JobRequest& request) {
    try {
        const pid_t pid = start_detached({{"/bin/sh", "-c", request.script}, nullptr, "/"});
        return SubmitResult{SubmitResult::Answer::accepted, identity_of(pid), "", wall_time()};
    } catch (const CannotStart& error) {
        return SubmitResult{SubmitResult::Answer::refused, "", error.what(), wall_time()};
    }
}

std::vector<JobState> LocalDispatcher::poll(const std::string& /*prefix*/, const Pairs& known) {
    std::vector<JobState> states;
    for (const auto& [token, job] : known) states.push_back(state_of(token, job));
    return states;
}

void LocalDispatcher::cancel(const Strings& jobs) {
    for (const auto& job : jobs) {
        if (liveness_of(job) == Liveness::alive) ::kill(pid_of(job), SIGTERM);
    }
}

void LocalDispatcher::requeue(const std::string& job) {
    throw SystemError(job + " is a process, and there is no queue to put it back in");
}

std::string LocalDispatcher::own_job() const {
    return identity_of(::getpid());
}

}  // namespace daisyflow
