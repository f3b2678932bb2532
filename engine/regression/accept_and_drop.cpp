#include "regression/accept_and_drop.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/spelling_suggestion.h"
#include "base/text.h"
#include "store/history_edits.h"
#include "workflow/case_selection.h"

namespace daisyflow {
namespace {

Strings cases_matching(const Plan& plan, const Strings& patterns) {
    std::vector<bool> has_matched(patterns.size());
    Strings ids;
    for (const Case& one : plan.cases) {
        for (std::size_t i = 0; i < patterns.size(); ++i) {
            if (!pattern_matches_case(patterns[i], plan.benchmark_of(one), one.id)) continue;
            has_matched[i] = true;
            if (ids.empty() || ids.back() != one.id) ids.push_back(one.id);
        }
    }
    for (std::size_t i = 0; i < patterns.size(); ++i) {
        if (has_matched[i]) continue;
        Strings names;
        for (const Case& one : plan.cases) {
            const std::string name = plan.benchmark_of(one).full_name();
            if (names.empty() || names.back() != name) names.push_back(name);
        }
        throw InputError(fmt::format("--only: run {} has no case '{}'; {}", plan.run, patterns[i],
                                     suggestion(patterns[i], names)));
    }
    return ids;
}

}  // namespace

Strings accept_run(const Plan& plan, const Strings& patterns) {
    if (!plan.overrides.empty()) {
        throw InputError(fmt::format(
            "run {} was submitted with --set, and so is in no history; accept a run without it",
            plan.run));
    }
    if (plan.validation && !patterns.empty())
        throw InputError("a validation can only be accepted as a whole; leave out --only");
    const std::vector<StoredRun> runs = list_runs_with_dropped(plan.lineage);
    const auto stored = std::ranges::find(runs, plan.run, &StoredRun::id);
    if (stored != runs.end() && stored->is_dropped()) {
        throw InputError(
            fmt::format("run {0} was dropped; `daisyflow history {1} --restore {0}` brings it back",
                        plan.run, shell_quoted(plan.lineage.workflow)));
    }
    if (stored == runs.end() || (patterns.empty() && !accept_in_history(plan.lineage, plan.run))) {
        throw InputError(
            fmt::format("run {} is in no history, since it has not finished or no case of it "
                        "passed; accept one that has",
                        plan.run));
    }
    Strings ids = cases_matching(plan, patterns);
    if (!ids.empty()) accept_cases(*stored, ids);
    return ids;
}

RunsInHistory runs_in_history(const HistoryQuery& query) {
    RunsInHistory runs;
    for (const HistoryKey& key : find_history_keys(query)) {
        for (const StoredRun& run : list_runs_with_dropped(key)) runs[run.id] = {key, run};
    }
    return runs;
}

const RunInHistory* find_by_start(const RunsInHistory& runs, const std::string& start) {
    Strings ids;
    for (auto run = runs.lower_bound(start); run != runs.end() && run->first.starts_with(start);
         ++run)
        ids.push_back(run->first);
    if (ids.size() > 1) {
        throw InputError(fmt::format("{} runs start with '{}'; give more of the id: {}", ids.size(),
                                     start, shortened(join(ids, ", "), 200)));
    }
    return ids.empty() ? nullptr : &runs.at(ids[0]);
}

}  // namespace daisyflow
