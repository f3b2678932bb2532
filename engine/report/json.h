// What daisyflow prints of workflows and runs as JSON, each document on one line. The names are a
// promise to users' scripts: add to them, and change none. docs/results.md describes them.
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

void json_report(const Report& report, const Sink& sink);
[[nodiscard]] std::string json_summary(const RunSummary& summary);
[[nodiscard]] std::string json_runs(const std::vector<RunSummary>& summaries);
[[nodiscard]] std::string json_checks(const std::vector<CheckedWorkflow>& workflows);
void json_dry_run(const Plan& plan, const std::vector<Batch>& batches, const Sink& sink);
void json_logs(const Pairs& ids_and_files, const Sink& sink);
[[nodiscard]] std::string json_acceptance(const Plan& plan);
[[nodiscard]] std::string json_pruned(const Strings& runs, std::uintmax_t bytes);

}  // namespace daisyflow
