// A run against a history: the series that its figures belong to, and a finding for each.
#pragma once

#include <functional>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "model/run_history.h"
#include "model/run_report.h"

namespace daisyflow {

// What differs between two points' contexts. `first_run` is left to the caller.
[[nodiscard]] SuspectedCauses suspected_causes_between(const Pairs& good, const Pairs& bad);

using CaseIndices = std::vector<std::size_t>;

// The cases that have figures, in groups whose history is small enough to hold in memory. All but
// the largest runs are one group.
[[nodiscard]] std::vector<CaseIndices> case_groups(const Report& report,
                                                   std::size_t most_figures = 250'000);

[[nodiscard]] std::unordered_set<std::string_view> ids_of(const Plan& plan,
                                                          const CaseIndices& cases);

// Gives the history of at least these cases.
using HistorySource = std::function<History(const CaseIndices&)>;

// A case's results from each time that it was measured again; null where that gave none.
using Repeats = std::vector<const Result*>;
using RepeatSource = std::function<Repeats(std::size_t)>;  // by case

// For each metric of each passed case that has a history.
[[nodiscard]] MetricChanges metric_changes_of(const Report& report, const HistorySource& source,
                                              const RepeatSource& repeats);

// The figures of those of the cases that passed, with their findings, as a history of one run.
[[nodiscard]] History history_of(const Report& report, const CaseIndices& cases);

// What was accepted in a pull request's own history becomes the end of its target's.
void add_acceptances(History& history, const History& proposal);

// The cases of `later` against those of `earlier` with the same ids, with their history's spread.
[[nodiscard]] MetricChanges compare_runs(const Report& earlier, const Report& later,
                                         const HistorySource& source);

}  // namespace daisyflow
