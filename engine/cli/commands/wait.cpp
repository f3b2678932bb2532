// `daisyflow wait` waits for a run and prints its report.
#include "cli/commands.h"
#include "cli/wait_for_runs.h"
#include "process/signals.h"
#include "store/home_directory.h"

namespace daisyflow::cli {

int wait(const RunOptions& options) {
    std::deque<Run> runs;
    runs.emplace_back(find_run(options.run));
    catch_stop_signals();
    return wait_for_runs(runs, {{options.json}});
}

}  // namespace daisyflow::cli
