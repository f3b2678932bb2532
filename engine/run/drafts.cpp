#include "run/drafts.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/suggestion.h"
#include "dispatch/slurm.h"
#include "run/file_sharing.h"
#include "run/filing.h"
#include "run/submission.h"
#include "workflow/keys.h"

namespace daisyflow {
namespace {

bool is_wanted(const LoadedWorkflow& loaded, const Order& order) {
    if (order.event.empty() || !loaded.errors().empty()) return true;
    try {
        return is_triggered(loaded.workflow->triggers, order.event, order.branch);
    } catch (const InputError& error) {
        throw InputError(fmt::format("{}: {}", loaded.diagnostics.file(), error.what()));
    }
}

// A pattern that selects nothing is a slip, even beside others that do.
void require_matches(const std::vector<Draft>& drafts, const Selection& selection) {
    for (const auto& pattern : selection.only) {
        Strings names;
        bool matched = false;
        for (const Draft& draft : drafts) {
            for (const Definition& definition : draft.source.workflow->definitions)
                names.push_back(definition.benchmark.full_name());
            matched = matched || std::ranges::any_of(draft.plan.cases, [&](const Case& one) {
                          return names_case(pattern, draft.plan.benchmark_of(one), one.id);
                      });
        }
        if (!matched)
            throw InputError(fmt::format("--only '{}' selects no case; {}", pattern,
                                         suggestion(pattern, names)));
    }
    if (std::ranges::all_of(drafts, [](const Draft& draft) { return draft.plan.cases.empty(); })) {
        throw InputError(
            "--partition leaves no case, since every benchmark names other partitions; choose one "
            "of those");
    }
}

void settle_order(Order& order, Strings& notes) {
    if (order.event.empty() && !order.branch.empty())
        throw InputError("--branch goes with --event; add --event push, say");
    if (!order.event.empty() && !contains(keys::events, order.event)) {
        throw InputError(fmt::format("--event: unknown event '{}'; {}", order.event,
                                     suggestion(order.event, keys::events)));
    }
    for (const std::string_view start : {"refs/heads/", "origin/"}) {
        if (order.against.starts_with(start)) order.against.erase(0, start.size());
    }
    Selection& selection = order.selection;
    Strings partitions;
    add_all_new(partitions, selection.partitions);
    selection.partitions = partitions;
    if (!selection.local && !slurm_is_configured()) {
        selection.local = true;
        notes.emplace_back(
            "No Slurm is configured, so this runs once on this machine, as the partition 'local'.");
    }
}

}  // namespace

Drafts draft_runs(Order order) {
    Drafts drafts;
    settle_order(order, drafts.notes);
    for (const Path& file : workflow_files(order.files)) {
        if (LoadedWorkflow loaded = load_workflow(file); is_wanted(loaded, order))
            drafts.runs.push_back({std::move(loaded)});
    }
    if (drafts.runs.empty()) {
        drafts.notes = {fmt::format("No workflow is triggered by {}{}.", order.event,
                                    order.branch.empty() ? "" : " on " + order.branch)};
        return drafts;
    }
    // A slip in a file is told at once, even if Slurm is slow to answer.
    std::optional<Cluster> cluster;
    const bool is_readable = std::ranges::all_of(
        drafts.runs, [](const Draft& draft) { return draft.source.errors().empty(); });
    if (is_readable && !order.selection.local)
        cluster = SlurmDispatcher(slurm_conf_path()).describe();
    for (Draft& draft : drafts.runs) {
        draft.plan = draft_plan(draft.source, order.selection, cluster ? &*cluster : nullptr);
        add_all_new(drafts.errors, draft.source.errors());
    }
    if (drafts.errors.empty()) {
        require_matches(drafts.runs, order.selection);
        std::erase_if(drafts.runs, [](const Draft& draft) { return draft.plan.cases.empty(); });
    }
    for (Draft& draft : drafts.runs) {
        if (drafts.errors.empty()) place_in_history(draft.plan, order, drafts.notes);
        if (cluster && drafts.errors.empty()) fit_plan(draft.plan, draft.source, *cluster);
        if (const std::string note = drafts.errors.empty() ? separate_files(draft.plan) : "";
            !note.empty())
            drafts.notes.push_back(note);
        add_all_new(drafts.notes, draft.source.diagnostics.warnings());
    }
    return drafts;
}

std::deque<Run> create_runs(std::vector<Draft>& drafts) {
    std::deque<Run> runs;
    try {
        for (Draft& draft : drafts) {
            // Otherwise they would take turns, and none would have its report before the end.
            for (const Run& earlier : runs) {
                if (draft.plan.local) draft.plan.after.push_back(earlier.directory().root());
            }
            RunDirectory directory = create_run(draft.plan, draft.source);
            runs.emplace_back(std::move(directory), std::move(draft.plan));
        }
    } catch (const std::exception&) {
        for (const Run& run : runs) discard_run(run.plan(), run.directory());
        throw;
    }
    return runs;
}

}  // namespace daisyflow
