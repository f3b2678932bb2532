// The JSON of `status`, `cancel`, `list`, `check`, `logs`, `accept`, `prune` and `--dry-run`. Each
// document is one line. Users' scripts rely on the names, so add to them but change none.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "base/file_streaming.h"
#include "model/run_records.h"
#include "model/run_report.h"

namespace daisyflow {

struct CheckedWorkflow {
    std::string file;
    std::size_t cases = 0;
    Strings warnings;
    Strings errors;
};

[[nodiscard]] std::string json_summary(const RunSummary& summary);
[[nodiscard]] std::string json_runs(const std::vector<RunSummary>& summaries);
[[nodiscard]] std::string json_checks(const std::vector<CheckedWorkflow>& workflows);
void json_dry_run(const Plan& plan, const std::vector<Batch>& batches, const Sink& sink);
void json_logs(const Pairs& ids_and_files, const Sink& sink);
[[nodiscard]] std::string json_acceptance(const Plan& plan);
[[nodiscard]] std::string json_pruned(const Strings& runs, std::uintmax_t bytes);

}  // namespace daisyflow
