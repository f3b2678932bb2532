// `daisyflow resume` runs the cases of a run that have no result.
#include <fmt/core.h>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/console_output.h"
#include "cli/wait_for_runs.h"
#include "run/resume.h"
#include "store/home_directory.h"

namespace daisyflow::cli {

int resume(const ResumeOptions& options) {
    const CancelConditions conditions = cancel_conditions_of(options);
    std::deque<Run> runs;
    Run& run = runs.emplace_back(find_run(options.run));
    run.advance();
    const Round round = reopen_work(run, options.failed);
    Strings work;
    if (!round.cases.empty()) work.push_back(counted(round.cases.size(), "case"));
    for (const std::size_t index : round.builds) {
        if (const Build& build = run.plan().builds[index]; build.step) work.push_back(build.id);
    }
    if (!work.empty())
        print_message(fmt::format("Run {}: {} to run again", run.plan().run, join(work, ", ")));
    if (run.is_finished())
        print_message(options.failed ? "Every case has passed or is skipped."
                                     : "Every case has a result; --failed runs failed ones again.");
    return start_and_wait(runs, conditions, options);
}

}  // namespace daisyflow::cli
