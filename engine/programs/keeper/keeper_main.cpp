// daisyflow-keeper RUN_DIRECTORY job|task|local|stand-in: moves a run forward when no client does.
// daisyflow-keeper SCHEDULE_DIRECTORY night DUE: performs one start of a schedule.
#include <cstdlib>
#include <iostream>

#include "base/error.h"
#include "base/text.h"
#include "base/time.h"
#include "base/units.h"
#include "process/signals.h"
#include "run/keeper_roles.h"
#include "schedule/scheduled_start.h"
#include "store/home_directory.h"

namespace daisyflow {
namespace {

void start_schedule(const ScheduleDirectory& schedule, double due) {
    const ScheduledStart start = start_scheduled_run(schedule, due);
    std::cout << format_utc(due) << ": " << trim(start.run + ' ' + start.trouble) << std::endl;
    if (!start.run.empty()) keep_after_scheduled_start(run_directory_of(start.run));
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
        if (role == "task") keep_after_task(directory);
        if (role == "local") keep_locally(directory);
        if (role == "stand-in") keep_as_fallback(directory);
        return exit_ok;
    });
}
