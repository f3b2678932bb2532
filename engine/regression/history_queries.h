// Implements the commands `history` and `compare`. The functions throw InputError.
#pragma once

#include <string>
#include <vector>

#include "model/run_report.h"
#include "store/series_renames.h"

namespace daisyflow {

struct HistoryQuery {
    std::string workflow;  // its name, or its file
    std::string project;   // empty: that of the file or the working directory if it has a history
    std::string branch;    // empty: every branch but the pull requests
    bool all_metrics = false;
};

// Gives at least one key. Without `query.branch`, those of pull requests are among them.
[[nodiscard]] std::vector<HistoryKey> find_history_keys(const HistoryQuery& query);

// Gives one history for each project and branch.
[[nodiscard]] std::vector<History> find_histories(const HistoryQuery& query, Strings& warnings);

[[nodiscard]] MetricChanges compare_with(const Report& earlier, const Report& later,
                                         const std::vector<Rename>& renames, Strings& warnings);

}  // namespace daisyflow
