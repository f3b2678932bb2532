#include "cli/wait_for_runs.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "base/text.h"
#include "base/time.h"
#include "cli/console_output.h"
#include "cli/progress_display.h"
#include "process/process_table.h"
#include "process/signals.h"
#include "report/output_formats.h"
#include "report/validation/node_verdicts_text.h"
#include "run/wait_loop.h"
#include "store/cancel_conditions.h"
#include "store/fallback_keeper.h"

namespace daisyflow::cli {
namespace {

void print_report(const Run& run, bool json) {
    const Report report = run.report();
    print_pieces(
        [&](const Sink& sink) { find_format(json ? "json" : "text").write(report, sink); });
    if (!json && !report.nodes && run.is_finished() && ::isatty(STDERR_FILENO) != 0)
        print_message("Its charts are in report.html there.");
    // A user who sends the JSON to a file should still see the advice.
    if (!json || !report.nodes) return;
    if (!report.nodes->advice.empty()) print_message(std::string(trim(text_advice(*report.nodes))));
    warn(report.warnings());
}

// Returns what the site's plugins have said about the run's jobs, and has not been shown yet.
std::string new_site_notices(const Run& run) {
    static Strings shown;
    Strings lines;
    for (const BatchState& batch : run.records().batches) {
        if (!batch.accepted()) continue;
        for (const std::string& line : split(batch.submission->notice, "\n")) {
            if (contains(shown, line)) continue;
            shown.push_back(line);
            lines.push_back("Slurm says: " + line);
        }
    }
    return join(lines, "\n");
}

// While it follows one run, it renews the leases of the others too.
void follow_with_progress(Run& run, const std::deque<Run>& all, bool started_them) {
    ProgressDisplay display;
    follow_run(run, [&](const Run& followed, const std::string& error) {
        for (const Run& other : all) {
            if (!other.is_finished())
                renew_lease(other.directory(), other.directory().read_cancel_conditions(),
                            wall_time());
        }
        if (const auto said = started_them ? new_site_notices(followed) : ""; !said.empty())
            display.notice(said);
        display.notice(error.empty() ? "" : error + "; still waiting");
        display.show(followed.summary());
        return true;
    });
}

void leave_running(const Run& run, bool started_it) {
    if (run.is_finished()) return;
    print_message(
        fmt::format("Run {0} goes on.\n  to wait for it:  daisyflow wait {0}\n  to cancel it:    "
                    "daisyflow cancel {0}",
                    run.plan().run));
    // Otherwise each `wait` that is interrupted would leave one more process behind.
    const bool is_in_doubt = started_it ? run.has_more_to_submit() : run.records().lacks_keeper;
    if (run.continues_unattended() && !is_in_doubt) return;
    start_fallback_keeper(run.directory());
    if (run.keeper_error().empty()) return;
    print_message(
        fmt::format("warning: it has no keeper job ({}); a process on this machine stands in",
                    run.keeper_error()));
}

int detach_from(const std::deque<Run>& runs, bool json) {
    int status = exit_ok;
    for (const Run& run : runs) {
        leave_running(run, true);
        if (json) {
            print_report(run, true);
        } else {
            print(run.plan().run + '\n');
        }
        if (run.is_finished()) status = std::max(status, run.current_state().tally.exit_status());
    }
    return status;
}

}  // namespace

double duration_of_flag(const std::string& flag, const std::string& value) try {
    return parse_duration(value);
} catch (const InputError& error) {
    throw InputError(flag + ": " + error.what());
}

CancelConditions cancel_conditions_of(const StartOptions& options) {
    CancelConditions conditions;
    if (options.cancel_on_exit && options.detach) {
        throw InputError(
            "with --detach, --cancel-on-exit would cancel the run at once; use --deadline");
    }
    if (options.cancel_on_exit) conditions = {.owner = identity_of(::getpid())};
    if (!options.deadline.empty())
        conditions.deadline = wall_time() + duration_of_flag("--deadline", options.deadline);
    return conditions;
}

int start_and_wait(std::deque<Run>& runs, const CancelConditions& conditions,
                   const StartOptions& options) {
    catch_stop_signals();
    for (Run& run : runs) {
        if (run.is_finished()) continue;
        if (conditions.deadline > 0 || !conditions.owner.empty())
            run.directory().write_cancel_conditions(
                {conditions.deadline, conditions.owner, wall_time() + lease_time});
        if (!conditions.owner.empty()) start_fallback_keeper(run.directory());
        try {
            run.advance();
        } catch (const Unreachable& error) {
            print_message(error.what());
        }
        if (const std::string said = new_site_notices(run); !said.empty()) print_message(said);
    }
    return options.detach ? detach_from(runs, options.json) : wait_for_runs(runs, options, true);
}

int wait_for_runs(std::deque<Run>& runs, const StartOptions& options, bool started_them) {
    int status = exit_ok;
    for (auto run = runs.begin(); run != runs.end(); ++run) {
        if (!run->is_finished()) follow_with_progress(*run, runs, started_them);
        // A `wait` that only times out must not cancel a run that somebody else started.
        const bool owns_it = stopped_by_user() || started_them;
        if (!run->is_finished() && ((run->plan().local && owns_it) || options.cancel_on_exit)) {
            print_message("Stopping; what has finished is kept.");
            clear_stop_request();
            std::for_each(run, runs.end(),
                          [](const Run& later) { later.directory().request_cancel(); });
            cancel_and_wait(*run);
        }
        if (!run->is_finished()) {
            std::for_each(run, runs.end(),
                          [&](const Run& later) { leave_running(later, started_them); });
            return exit_interrupted;
        }
        print_report(*run, options.json);
        status = std::max(status, run->current_state().tally.exit_status());
    }
    return status;
}

}  // namespace daisyflow::cli
