#include "base/signals.h"
#include "cli/commands.h"
#include "cli/waiting.h"
#include "store/home.h"

namespace daisyflow::cli {

int wait(const Options& options) {
    std::deque<Run> runs;
    runs.emplace_back(find_run(options.run));
    catch_stop_signals();
    return wait_for_runs(runs, options);
}

}  // namespace daisyflow::cli
