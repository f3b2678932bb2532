// `daisyflow history` with --rename, --undo-rename, --drop or --restore.
#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/console_output.h"
#include "regression/accept_and_drop.h"
#include "regression/rename_series.h"
#include "report/json_values.h"
#include "report/text_wrapping.h"
#include "store/history_edits.h"
#include "store/run_names.h"

namespace daisyflow::cli {
namespace {

struct EditMessage {
    std::string text;
    Json json;
};

EditMessage rename_or_undo(const HistoryOptions& options) {
    const bool undoes = options.rename.empty();
    Strings warnings;
    const RenameOutcome outcome = undoes ? undo_rename(options.query, options.undo_rename, warnings)
                                         : rename_series(options.query, options.rename, warnings);
    const Rename& rename = outcome.rename;
    if (!outcome.not_joined.empty()) {
        warnings.push_back(
            "these stay separate series, because their definition, hardware or source changed with "
            "the name: " +
            shortened(join(outcome.not_joined, ", "), 500));
    }
    warn(warnings);
    Json json{{"workflow", outcome.history.workflow},
              {"project", outcome.history.project},
              {"old", rename.from},
              {"new", rename.to},
              {"figure_of", text_or_null(rename.figure_of)},
              {"undone", undoes}};
    if (undoes) return {fmt::format("The rename {} is undone.", rename.text()), std::move(json)};
    json["series"] = outcome.figures;
    json["joined"] = outcome.joined;
    json["not_joined"] = outcome.not_joined;
    const bool has_new = outcome.joined > 0 || !outcome.not_joined.empty();
    return {fmt::format("'{}' is now '{}' in {} series of {}. {}", rename.from, rename.to,
                        outcome.figures, outcome.history.workflow,
                        has_new ? fmt::format("The runs under the new name continue {} of them.",
                                              outcome.joined)
                                : "The next run continues those whose definition is unchanged."),
            std::move(json)};
}

const RunInHistory& run_to_edit(const RunsInHistory& runs, const std::string& text, bool drops) {
    const auto can_change = [&](const std::string& id) {
        const auto found = runs.find(id);
        return found != runs.end() && found->second.run.is_dropped() != drops;
    };
    const auto named = means_run_id(text)
                           ? std::nullopt
                           : find_named_run(text, {.may_be = can_change, .is_changed = true});
    if (named) print_message(named->note);
    if (const RunInHistory* found = find_by_start(runs, named ? named->id : text)) return *found;
    throw InputError(fmt::format(
        "this workflow's history has no {}run '{}'; `daisyflow list` shows the runs, but one "
        "that is unfinished, passed no case or had --set is in no history",
        drops ? "" : "dropped ", text));
}

EditMessage drop_or_restore(const HistoryOptions& options) {
    const bool drops = !options.drop.empty();
    const RunsInHistory runs = runs_in_history(options.query);
    const auto& [key, run] = run_to_edit(runs, drops ? options.drop : options.restore, drops);
    const bool changes = run.is_dropped() != drops;
    set_dropped(run, drops);
    const char* state = changes ? "now" : "already";
    std::string text = fmt::format("Run {} is {} {} the history of {}{}.", run.id, state,
                                   drops ? "left out of" : "part of", key.workflow,
                                   key.branch.empty() ? "" : " on " + key.branch);
    if (drops && (run.is_accepted || !run.case_acceptances.empty()))
        text += " What was accepted in it no longer counts.";
    return {text,
            {{"run", run.id},
             {"workflow", key.workflow},
             {"project", key.project},
             {"branch", text_or_null(key.branch)},
             {"dropped", drops},
             {"changed", changes}}};
}

}  // namespace

int edit_history(const HistoryOptions& options) {
    const Strings edits{options.rename, options.undo_rename, options.drop, options.restore};
    if (std::ranges::count_if(edits, [](const std::string& one) { return !one.empty(); }) > 1)
        throw InputError(
            "give only one of --rename, --undo-rename, --drop and --restore at a time");
    const EditMessage message = options.drop.empty() && options.restore.empty()
                                    ? rename_or_undo(options)
                                    : drop_or_restore(options);
    const bool is_json = options.json || lower_case(options.format) == "json";
    print(is_json ? json_line(message.json) + '\n' : format_prose(message.text + '\n'));
    return exit_ok;
}

}  // namespace daisyflow::cli
