#include "run/past_runs.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/assessment.h"
#include "analysis/series_index.h"
#include "base/error.h"
#include "base/error_message.h"
#include "base/suggestion.h"
#include "run/loading.h"
#include "run/run.h"
#include "store/git.h"
#include "store/home.h"
#include "store/series.h"
#include "store/sources.h"

namespace daisyflow {
namespace {

// Keeps those whose field is `wanted`; where there are none, that is an error.
void narrow(std::vector<Lineage>& lineages, std::string Lineage::*field, const std::string& wanted,
            const char* flag) {
    Strings known;
    for (const Lineage& one : lineages) add_new(known, one.*field);
    std::erase_if(lineages, [&](const Lineage& one) { return one.*field != wanted; });
    if (lineages.empty())
        throw InputError(fmt::format("{}: the workflow has no history for '{}'; {}", flag, wanted,
                                     suggestion(wanted, known)));
}

}  // namespace

std::vector<Summary> summarise_runs(Strings& warnings) {
    std::vector<Summary> summaries;
    for (const RunDirectory& directory : all_runs()) {
        try {
            auto summary = directory.read_summary();
            summaries.push_back(summary ? std::move(*summary) : Run(directory).summary());
        } catch (const std::exception& error) {
            warnings.push_back(message_of(error));
        }
    }
    return summaries;
}

std::vector<History> find_histories(const HistoryQuery& query, Strings& warnings) {
    std::error_code error;
    const bool is_a_file = std::filesystem::is_regular_file(query.workflow, error) &&
                           list_lineages(query.workflow).empty();
    const auto loaded = is_a_file ? load_workflow(query.workflow).workflow : std::nullopt;
    const std::string name = loaded ? loaded->name : query.workflow;
    auto lineages = name.empty() ? std::vector<Lineage>() : list_lineages(name);
    if (lineages.empty()) {
        Strings names;
        for (const Lineage& one : list_lineages("")) add_new(names, one.workflow);
        throw InputError(fmt::format("no run of '{}' with a passed case has finished in {}; {}",
                                     name, home_directory().string(),
                                     names.empty() ? "submit it first" : suggestion(name, names)));
    }
    const std::string own =
        project_of(workspace_of(std::filesystem::absolute(is_a_file ? query.workflow : "any")));
    if (!query.project.empty() || is_a_file ||
        std::ranges::count(lineages, own, &Lineage::project) > 0)
        narrow(lineages, &Lineage::project, query.project.empty() ? own : query.project,
               "--project");
    const auto is_a_proposal = [](const Lineage& one) { return one.branch.starts_with("pull/"); };
    if (!query.branch.empty()) {
        narrow(lineages, &Lineage::branch, query.branch, "--branch");
    } else if (!std::ranges::all_of(lineages, is_a_proposal)) {
        std::erase_if(lineages, is_a_proposal);
    }
    std::vector<History> histories;
    for (const Lineage& lineage : lineages) {
        History history =
            read_series(lineage, {.only_watched = !query.all_metrics}, nullptr, warnings);
        join_series(history);
        if (!history.runs.empty()) histories.push_back(std::move(history));
    }
    if (histories.empty())
        throw SystemError(warnings.empty() ? "the history is gone" : warnings.front());
    return histories;
}

Assessments compare_with(const Report& earlier, const Report& later, Strings& warnings) {
    const Lineage& one = earlier.plan->lineage;
    const Lineage& other = later.plan->lineage;
    if (one.project != other.project || one.workflow != other.workflow)
        warnings.emplace_back("the runs are of different workflows or projects");
    return compare_runs(earlier, later, [&](const CaseIndices& cases) {
        return read_series(earlier.plan->lineage,
                           {.without = later.plan->run,
                            .most_bytes = most_baseline_bytes,
                            .cases = ids_of(*later.plan, cases)},
                           later.plan, warnings);
    });
}

void accept_run(const Plan& plan) {
    if (accept_in_history(plan.lineage, plan.run)) return;
    throw InputError(
        fmt::format("run {} is in no history, since it has not finished or no case of it passed; "
                    "accept one that has",
                    plan.run));
}

}  // namespace daisyflow
