// `daisyflow cancel` stops a run.
#include <fmt/core.h>

#include "cli/commands.h"
#include "cli/console_output.h"
#include "cli/views/command_json.h"
#include "process/signals.h"
#include "run/wait_loop.h"
#include "store/home_directory.h"

namespace daisyflow::cli {

int cancel(const RunOptions& options) {
    Run run(find_run(options.run));
    catch_stop_signals();
    if (run.is_finished()) {
        print_message(fmt::format("Run {} had already finished.", run.plan().run));
    } else if (!cancel_and_wait(run)) {
        throw SystemError(fmt::format(
            "run {0} is marked as cancelled and starts no more cases, but its jobs may still be "
            "running; `daisyflow wait {0}` ends them",
            run.plan().run));
    }
    const RunSummary summary = run.summary();
    print(options.json ? json_summary(summary)
                       : fmt::format("{}: {}\n", summary.run, summary.tally.describe()));
    return exit_ok;
}

}  // namespace daisyflow::cli
