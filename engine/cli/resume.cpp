#include <fmt/core.h>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/waiting.h"
#include "run/resumption.h"
#include "store/home.h"

namespace daisyflow::cli {

int resume(const Options& options) {
    const Terms terms = terms_of(options);
    std::deque<Run> runs;
    Run& run = runs.emplace_back(find_run(options.run));
    run.advance();
    const std::size_t cases = reopen(run, options.failed);
    if (cases > 0)
        tell(fmt::format("Run {}: {} to run again", run.plan().run, counted(cases, "case")));
    if (run.is_finished())
        tell(options.failed ? "Every case has passed or is skipped."
                            : "Every case has a result; --failed runs failed ones again.");
    return start_and_see_through(runs, terms, options);
}

}  // namespace daisyflow::cli
