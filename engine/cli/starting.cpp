#include "cli/starting.h"

#include <fmt/core.h>

#include <deque>

#include "base/hostlist.h"
#include "base/signals.h"
#include "base/text.h"
#include "base/time.h"
#include "cli/console.h"
#include "cli/waiting.h"
#include "report/forecast.h"
#include "report/json.h"
#include "run/packing.h"

namespace daisyflow::cli {
namespace {

int show_forecasts(const std::vector<Draft>& drafts, bool json) {
    for (const Draft& draft : drafts) {
        const auto batches = forecast_batches(draft.plan);
        print_pieces([&](const Sink& sink) {
            json ? json_forecast(draft.plan, batches, sink)
                 : sink(text_forecast(draft.plan, batches));
        });
    }
    return exit_ok;
}

void announce(const Plan& plan) {
    Strings partitions;
    for (const Target& target : plan.targets) partitions.push_back(target.name);
    tell(fmt::format("Run {}: {}, {} on {}", plan.run, plan.workflow,
                     counted(plan.cases.size(), "case"),
                     plan.local ? "this machine" : join(partitions, ", ")));
    for (const Target& target : plan.targets) {
        if (target.pinned.empty() || plan.local) continue;
        Strings usable;
        Strings others;
        for (const ClusterNode& node : target.pinned)
            (node.usable ? usable : others).push_back(node.name);
        if (!others.empty()) tell("Out of service, and left out: " + format_hostlist(others));
        if (usable.empty()) continue;
        tell(fmt::format("A job for each of {}; a node that is not free within {} is left out.",
                         format_hostlist(usable), format_duration(plan.node_wait)));
    }
}

}  // namespace

int start_drafts(Drafts drafts, const Terms& terms, const Options& options) {
    tell(drafts.notes);
    if (!drafts.errors.empty()) {
        tell(drafts.errors);
        return exit_bad_input;
    }
    if (options.dry_run) return show_forecasts(drafts.runs, options.json);
    catch_stop_signals();  // so that a part of a copy of the workspace is not left behind
    std::deque<Run> runs;
    try {
        runs = create_runs(drafts.runs);
    } catch (const SystemError&) {
        if (!stop_requested()) throw;
        tell("Interrupted; nothing was submitted.");
        return exit_interrupted;
    }
    for (const Run& run : runs) announce(run.plan());
    return start_and_see_through(runs, terms, options);
}

}  // namespace daisyflow::cli
