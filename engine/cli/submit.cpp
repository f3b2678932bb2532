#include <fmt/core.h>

#include <algorithm>
#include <deque>

#include "base/signals.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/waiting.h"
#include "report/forecast.h"
#include "report/json.h"
#include "run/drafts.h"
#include "run/packing.h"
#include "run/submission.h"

namespace daisyflow::cli {
namespace {

int show_forecasts(const std::vector<Draft>& drafts, bool json) {
    for (const Draft& draft : drafts) {
        const auto batches = forecast_batches(draft.plan);
        print(json ? json_forecast(draft.plan, batches) : text_forecast(draft.plan, batches));
    }
    return exit_ok;
}

// Every run directory is made before anything starts, so that a failure there leaves nothing going.
std::deque<Run> start_runs(std::vector<Draft>& drafts) {
    std::deque<Run> runs;
    try {
        for (Draft& draft : drafts) {
            // Two local runs at once would disturb each other's figures.
            if (draft.plan.local && !runs.empty())
                draft.plan.after = runs.back().directory().root();
            RunDirectory directory = create_run(draft.plan, draft.source);
            runs.emplace_back(std::move(directory), std::move(draft.plan));
        }
    } catch (const std::exception&) {
        for (const Run& run : runs) discard_run(run.plan(), run.directory());
        throw;
    }
    catch_stop_signals();
    for (Run& run : runs) {
        const Plan& plan = run.plan();
        Strings partitions;
        for (const Target& target : plan.targets) partitions.push_back(target.name);
        tell(fmt::format("Run {}: {}, {} on {}", plan.run, plan.workflow,
                         counted(plan.cases.size(), "case"),
                         plan.local ? "this machine" : join(partitions, ", ")));
        try {
            run.advance();
        } catch (const Unreachable& error) {
            tell(error.what());
        }
    }
    return runs;
}

int leave_running(const std::deque<Run>& runs, bool json) {
    int status = exit_ok;
    for (const Run& run : runs) {
        if (json) {
            print_report(run, true);
        } else {
            print(run.plan().run + '\n');
        }
        tell_how_to_return(run);
        if (run.is_finished()) status = std::max(status, run.standing().tally.exit_status());
        if (!run.is_finished() && !run.is_kept()) status = exit_system;
    }
    return status;
}

}  // namespace

int submit(const Options& options) {
    Order order{options.files,
                {.partitions = options.partitions, .only = options.only},
                options.event,
                options.branch};
    order.selection.local = options.local || options.partitions == Strings{local_partition};
    Drafts drafts = draft_runs(order);
    tell(drafts.notes);
    if (!drafts.errors.empty()) {
        tell(drafts.errors);
        return exit_bad_input;
    }
    if (options.dry_run) return show_forecasts(drafts.runs, options.json);
    std::deque<Run> runs = start_runs(drafts.runs);
    return options.detach ? leave_running(runs, options.json) : wait_for_runs(runs, options.json);
}

}  // namespace daisyflow::cli
