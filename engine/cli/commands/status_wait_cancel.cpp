// `daisyflow status` advances a run and shows its progress, `daisyflow wait` waits for it and
// prints its report, and `daisyflow cancel` stops it.
#include <fmt/core.h>

#include "cli/commands.h"
#include "cli/console_output.h"
#include "cli/progress_display.h"
#include "cli/wait_for_runs.h"
#include "process/signals.h"
#include "report/json.h"
#include "report/json_values.h"
#include "report/text_wrapping.h"
#include "run/run.h"
#include "run/run_summaries.h"
#include "run/wait_loop.h"
#include "store/home_directory.h"

namespace daisyflow::cli {
namespace {

std::string json_summary(const RunSummary& summary) {
    Json json = run_json(summary);
    json["status"] = name_of(status_of(summary));
    json["waiting"] = summary.waiting;
    return json_line(json) + '\n';
}

}  // namespace

int status(const RunOptions& options) {
    Run run(find_run(options.run));
    int status = exit_ok;
    try {
        run.advance();
    } catch (const SystemError& error) {
        print_message(fmt::format("{}; showing the state that was last stored", error.what()));
        status = exit_system;
    }
    const RunSummary summary = run.summary();
    print(options.json ? json_summary(summary)
                       : format_prose(fmt::format("{}, run {}: {} ({})\n{}\n", summary.workflow,
                                                  summary.run, name_of(status_of(summary)),
                                                  run.is_finished() ? summary.tally.describe()
                                                                    : describe_progress(summary),
                                                  summary.directory)));
    return status;
}

int wait(const RunOptions& options) {
    std::deque<Run> runs;
    runs.emplace_back(find_run(options.run));
    catch_stop_signals();
    return wait_for_runs(runs, {{options.json}});
}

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
