// Implements `accept`, `history --drop` and `history --restore`. The functions throw InputError.
#pragma once

#include <map>

#include "model/run_report.h"
#include "regression/history_queries.h"
#include "store/history_files.h"

namespace daisyflow {

void accept_run(const Plan& plan);

// Accepts the cases that the patterns match, if they passed or were skipped, and returns their ids.
[[nodiscard]] Strings accept_matching_cases(const Report& report, const Strings& patterns);

struct RunInHistory {
    HistoryKey key;
    StoredRun run;
};

// The runs of the histories that the query selects, also the dropped ones, by their ids.
using RunsInHistory = std::map<std::string, RunInHistory>;
[[nodiscard]] RunsInHistory runs_in_history(const HistoryQuery& query);

// Finds a run by the start of its id, even if its directory is gone. Returns null if there is none.
[[nodiscard]] const RunInHistory* find_by_start(const RunsInHistory& runs,
                                                const std::string& start);

}  // namespace daisyflow
