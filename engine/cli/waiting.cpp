#include "cli/waiting.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/signals.h"
#include "cli/console.h"
#include "cli/progress.h"
#include "report/formats.h"
#include "run/follow.h"
#include "run/reporting.h"

namespace daisyflow::cli {
namespace {

void follow_with_progress(Run& run) {
    ProgressDisplay display;
    follow(run, [&](const Run& followed, const std::string& trouble) {
        display.notice(trouble.empty() ? "" : trouble + "; still waiting");
        display.show(followed.summary());
        return true;
    });
}

}  // namespace

int wait_for_runs(std::deque<Run>& runs, bool json) {
    int status = exit_ok;
    for (auto run = runs.begin(); run != runs.end(); ++run) {
        if (!run->is_finished()) follow_with_progress(*run);
        if (!run->is_finished() && run->plan().local) {
            tell("Stopping; what has finished is kept.");
            clear_stop_request();
            std::for_each(run, runs.end(),
                          [](const Run& later) { later.directory().request_cancel(); });
            cancel_and_wait(*run);
        }
        if (!run->is_finished()) {
            std::for_each(run, runs.end(), tell_how_to_return);
            return exit_interrupted;
        }
        print_report(*run, json);
        status = std::max(status, run->standing().tally.exit_status());
    }
    return status;
}

void print_report(const Run& run, bool json) {
    print(find_format(json ? "json"
                           : "text")(make_report(run.plan(), run.directory(), run.standing())));
}

void tell_how_to_return(const Run& run) {
    if (run.is_finished()) return;
    tell(
        fmt::format("Run {0} goes on.\n  to wait for it:  daisyflow wait {0}\n  to cancel it:    "
                    "daisyflow cancel {0}",
                    run.plan().run));
    if (run.keeper_trouble().empty()) return;
    tell(fmt::format(
        "warning: it has no keeper job ({}), so it will finish only under `daisyflow wait`",
        run.keeper_trouble()));
}

}  // namespace daisyflow::cli
