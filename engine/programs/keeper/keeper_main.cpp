// daisyflow-keeper RUN_DIRECTORY job|local|stand-in: moves a run forward when no client does.
// daisyflow-keeper SCHEDULE_DIRECTORY night DUE: performs one start of a schedule.
#include <cstdlib>
#include <iostream>

#include "base/time.h"
#include "base/units.h"
#include "process/process_table.h"
#include "process/signals.h"
#include "run/wait_loop.h"
#include "schedule/scheduled_start.h"
#include "store/home_directory.h"

namespace daisyflow {
namespace {

// A local keeper shares the machine with the measurements, so it sleeps this many seconds per step.
constexpr double pause_seconds = 1;

// Seconds after which a keeper job that cannot queue a successor gives its node back.
constexpr double longest_stay = 10;

void keep_locally(const RunDirectory& directory) {
    sleep_unless_stopped(pause_seconds);
    if (stop_requested()) return;
    Run run(directory);
    run.act_as_keeper();
    follow_run(run, [](const Run&, const std::string&) {
        sleep_unless_stopped(pause_seconds);
        return true;
    });
}

void keep_as_job(const RunDirectory& directory) {
    Run run(directory);
    run.act_as_keeper();
    const double end = steady_time() + longest_stay;
    follow_run(run, [&](const Run&, const std::string& error) {
        return !error.empty() || (!run.continues_unattended() && steady_time() < end);
    });
    // A full queue takes no new job, but this one can still be requeued.
    if (!run.is_finished() && !run.continues_unattended() && !stop_requested())
        run.requeue_keeper();
}

void follow_until_kept(Run& run) {
    follow_run(run, [&](const Run&, const std::string& error) {
        return !error.empty() || !run.continues_unattended();
    });
}

// The job ends once the run has a keeper of its own.
void start_schedule(const ScheduleDirectory& schedule, double due) {
    const ScheduledStart start = start_scheduled_run(schedule, due);
    std::cout << format_utc(due) << ": " << start.run << start.trouble << std::endl;
    if (start.run.empty()) return;
    Run run(run_directory_of(start.run));
    follow_until_kept(run);
}

void act_as_fallback_keeper(const RunDirectory& directory) {
    const std::string owner = directory.read_cancel_conditions().owner;
    while (!owner.empty() && liveness_of(owner) == Liveness::alive && !directory.is_finished() &&
           !directory.was_removed() && !stop_requested()) {
        sleep_unless_stopped(pause_seconds);
    }
    Run run(directory);
    follow_until_kept(run);
}

}  // namespace
}  // namespace daisyflow

int main(int argc, char** argv) {
    using namespace daisyflow;
    return report_errors([&] {
        catch_stop_signals();
        if (argc == 4 && std::string_view(argv[2]) == "night") {
            start_schedule(ScheduleDirectory(argv[1]), parse_number(argv[3]).value_or(0));
            return exit_ok;
        }
        if (argc != 3) throw InputError("daisyflow-keeper is started by daisyflow, not by hand");
        const RunDirectory directory(argv[1]);
        // A job has only the login environment, and the history lies beside the runs.
        ::setenv("DAISYFLOW_HOME", directory.root().parent_path().parent_path().c_str(), 1);
        const std::string role = argv[2];
        if (directory.is_finished()) return exit_ok;
        if (role == "job") keep_as_job(directory);
        if (role == "local") keep_locally(directory);
        if (role == "stand-in") act_as_fallback_keeper(directory);
        return exit_ok;
    });
}
