#include "cli/waiting.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "base/process_table.h"
#include "base/signals.h"
#include "base/text.h"
#include "base/time.h"
#include "cli/console.h"
#include "cli/progress.h"
#include "report/formats.h"
#include "report/nodes.h"
#include "run/follow.h"
#include "store/terms.h"

namespace daisyflow::cli {
namespace {

void print_report(const Run& run, bool json) {
    const Report report = run.report();
    print_pieces([&](const Sink& sink) { find_format(json ? "json" : "text")(report, sink); });
    if (!json && !report.nodes && run.is_finished() && ::isatty(STDERR_FILENO) != 0)
        tell("Its charts are in report.html there.");
    // Whoever keeps the JSON is still to see what there is to do.
    if (!json || !report.nodes) return;
    if (!report.nodes->advice.empty()) tell(std::string(trim(text_advice(*report.nodes))));
    warn(report.warnings());
}

// The runs whose turn it is not yet must keep their leases too.
void follow_with_progress(Run& run, const std::deque<Run>& all) {
    ProgressDisplay display;
    follow(run, [&](const Run& followed, const std::string& trouble) {
        for (const Run& other : all) {
            if (!other.is_finished())
                renew_lease(other.directory(), other.directory().read_terms(), wall_time());
        }
        display.notice(trouble.empty() ? "" : trouble + "; still waiting");
        display.show(followed.summary());
        return true;
    });
}

void leave(const Run& run) {
    if (run.is_finished()) return;
    tell(
        fmt::format("Run {0} goes on.\n  to wait for it:  daisyflow wait {0}\n  to cancel it:    "
                    "daisyflow cancel {0}",
                    run.plan().run));
    if (run.is_kept()) return;
    start_stand_in(run.directory());
    if (run.keeper_trouble().empty()) return;
    tell(fmt::format("warning: it has no keeper job ({}); a process on this machine stands in",
                     run.keeper_trouble()));
}

int detach_from(const std::deque<Run>& runs, bool json) {
    int status = exit_ok;
    for (const Run& run : runs) {
        leave(run);
        if (json) {
            print_report(run, true);
        } else {
            print(run.plan().run + '\n');
        }
        if (run.is_finished()) status = std::max(status, run.standing().tally.exit_status());
    }
    return status;
}

}  // namespace

Terms terms_of(const Options& options) {
    Terms terms;
    if (options.cancel_on_exit && options.detach) {
        throw InputError(
            "with --detach, --cancel-on-exit would cancel the run at once; use --deadline");
    }
    if (options.cancel_on_exit) terms = {.owner = identity_of(::getpid())};
    try {
        if (!options.deadline.empty())
            terms.deadline = wall_time() + parse_duration(options.deadline);
    } catch (const InputError& error) {
        throw InputError(std::string("--deadline: ") + error.what());
    }
    return terms;
}

int start_and_see_through(std::deque<Run>& runs, const Terms& terms, const Options& options) {
    catch_stop_signals();
    for (Run& run : runs) {
        if (run.is_finished()) continue;
        if (terms.deadline > 0 || !terms.owner.empty())
            run.directory().write_terms({terms.deadline, terms.owner, wall_time() + lease_time});
        if (!terms.owner.empty()) start_stand_in(run.directory());
        try {
            run.advance();
        } catch (const Unreachable& error) {
            tell(error.what());
        }
    }
    return options.detach ? detach_from(runs, options.json) : wait_for_runs(runs, options, true);
}

int wait_for_runs(std::deque<Run>& runs, const Options& options, bool started_them) {
    int status = exit_ok;
    for (auto run = runs.begin(); run != runs.end(); ++run) {
        if (!run->is_finished()) follow_with_progress(*run, runs);
        // A `wait` that merely times out leaves alone what somebody else has started.
        const bool owns_it = stopped_by_user() || started_them;
        if (!run->is_finished() && ((run->plan().local && owns_it) || options.cancel_on_exit)) {
            tell("Stopping; what has finished is kept.");
            clear_stop_request();
            std::for_each(run, runs.end(),
                          [](const Run& later) { later.directory().request_cancel(); });
            cancel_and_wait(*run);
        }
        if (!run->is_finished()) {
            std::for_each(run, runs.end(), leave);
            return exit_interrupted;
        }
        print_report(*run, options.json);
        status = std::max(status, run->standing().tally.exit_status());
    }
    return status;
}

}  // namespace daisyflow::cli
