// daisyflow-keeper RUN_DIRECTORY: moves a run forward when no client does.
#include <iostream>

#include "base/signals.h"
#include "run/run.h"

namespace daisyflow {
namespace {

// A local keeper shares the machine with the measurements, so it stirs seldom.
constexpr double local_interval = 1;
constexpr double retry_interval = 2;

int keep(const RunDirectory& directory) {
    catch_stop_signals();
    if (directory.read_summary()) return exit_ok;
    Run run(directory);
    run.act_as_keeper();
    // On Slurm one step is enough, unless it leaves no successor; the job's time limit ends that.
    while (!stop_requested()) {
        try {
            run.advance();
            if (run.is_finished() || (run.is_kept() && !run.plan().local)) break;
        } catch (const Unreachable& error) {
            std::cerr << error.what() << '\n';
        }
        const double interval = run.plan().local ? local_interval : retry_interval;
        wait_for_event(interval);
    }
    return exit_ok;
}

}  // namespace
}  // namespace daisyflow

int main(int argc, char** argv) {
    using namespace daisyflow;
    return report_errors([&] {
        if (argc != 2) throw InputError("daisyflow-keeper is started by daisyflow, not by hand");
        return keep(RunDirectory(argv[1]));
    });
}
