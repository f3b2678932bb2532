#include "worker/task_supervisor.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <optional>

#include "base/time.h"
#include "process/run_process.h"
#include "process/signals.h"
#include "store/fallback_keeper.h"
#include "worker/leftover_processes.h"

namespace daisyflow {
namespace {

int wait_for_task(pid_t task, const RunDirectory& directory) {
    // Both are seconds. Checking more often could disturb a timed command.
    constexpr double pause = 5;
    // A task that is stuck in a system call would otherwise outlast `cancel`.
    constexpr double time_to_stop = 25;
    int status = 0;
    std::optional<double> signalled_at;
    while (::waitpid(task, &status, WNOHANG) == 0) {
        if (!signalled_at && (stop_requested() || directory.was_removed())) {
            ::kill(task, SIGTERM);
            signalled_at = steady_time();
        }
        if (signalled_at && steady_time() > *signalled_at + time_to_stop) ::kill(task, SIGKILL);
        wait_for_event(pause);
    }
    return status;
}

// On Slurm a backup job replaces a keeper that was killed. In a local run the worker does. With
// `waits`, it keeps checking until the keeper has started the next task or finished the run.
void replace_dead_local_keeper(const RunDirectory& directory, std::size_t batch, bool waits) {
    constexpr double pause = 0.1;
    const auto own = directory.read_submit_result(batch);
    if (!own || own->job != identity_of(::getpid())) return;
    RunRecords records;
    while (!directory.was_removed() && !directory.is_finished()) {
        directory.read_new_batches(records);
        const auto keeper = records.last_keeper();
        if (!keeper || !records.batches[*keeper].accepted()) return;
        if (liveness_of(records.batches[*keeper].submission->job) == Liveness::ended) {
            start_fallback_keeper(directory);
            return;
        }
        const auto is_work = [](const BatchState& state) {
            return state.batch.purpose != JobPurpose::keep;
        };
        if (!waits || stop_requested() || records.batches.size() <= batch ||
            std::any_of(records.batches.begin() + static_cast<std::ptrdiff_t>(batch) + 1,
                        records.batches.end(), is_work))
            return;
        sleep_unless_stopped(pause);
    }
}

}  // namespace

int supervise(const RunDirectory& directory, std::size_t batch, const std::function<int()>& task) {
    adopt_orphans();
    const auto login_children = current_children();
    const pid_t child = ::fork();
    if (child < 0) throw_errno("cannot start the task");
    if (child == 0) {
        ::prctl(PR_SET_PDEATHSIG, SIGTERM);
        return task();
    }
    catch_stop_signals();
    const int status = wait_for_task(child, directory);
    end_leftovers(login_children);
    const Outcome outcome = Outcome::from_wait_status(status);
    replace_dead_local_keeper(directory, batch, outcome.succeeded());
    if (outcome.succeeded() && !stop_requested()) step_if_no_keeper(directory);
    if (outcome.end == Outcome::End::exited) return outcome.code;
    ::prctl(PR_SET_DUMPABLE, 0);  // the child has left its core dump already
    std::signal(outcome.code, SIG_DFL);
    std::raise(outcome.code);
    return exit_failed;
}

}  // namespace daisyflow
