// The files that `accept --only`, `history --drop` and `history --restore` leave beside a run's
// RUN.tsv. Each is written once, and none is ever removed.
//
//     RUN.cases-DIGEST    a line for each accepted case, with its id
//     RUN.dropped-N       the run is dropped if it has more of these
//     RUN.restored-N      than of these
#pragma once

#include <map>
#include <set>
#include <string>

#include "store/history_files.h"

namespace daisyflow {

inline constexpr std::string_view case_acceptance_suffix = ".cases-";
inline constexpr std::string_view drop_suffix = ".dropped-";
inline constexpr std::string_view restore_suffix = ".restored-";

void accept_cases(const StoredRun& run, const Strings& ids);

// The ids that accept_cases() was given for this run.
[[nodiscard]] std::set<std::string> read_accepted_cases(const StoredRun& run);

// By a case's normalised id, the last run in which it was accepted on its own. A renamed case is
// there under all its names.
using AcceptedCases = std::map<std::string, std::string>;
[[nodiscard]] AcceptedCases last_case_acceptances(const HistoryKey& key);

// Drops or restores the run. Nothing happens if it is in that state already.
void set_dropped(const StoredRun& run, bool is_dropped);

// The ids, the oldest first.
[[nodiscard]] Strings dropped_runs(const HistoryKey& key);

}  // namespace daisyflow
