#include "run/run_summaries.h"

#include <istream>

#include "base/exception_message.h"
#include "base/shared_file_system.h"
#include "run/run.h"
#include "store/home_directory.h"

namespace daisyflow {
namespace {

Plan read_plan_without_cases(const RunDirectory& directory) {
    const Path file = directory.root() / "plan.jsonl";
    std::string line;
    static_cast<void>(read_as_stream(file, [&](std::istream& text) { std::getline(text, line); }));
    return decode<Plan>(line, file);
}

}  // namespace

void describe_origin(const Plan& plan, RunSummary& summary) {
    summary.project = plan.lineage.project;
    summary.branch = plan.lineage.branch;
    summary.commit = value_in(plan.checkout, "commit");
    summary.is_dirty = value_in(plan.checkout, "dirty") == "true";
    summary.has_overrides = !plan.overrides.empty();
    summary.is_partial = plan.is_partial;
}

std::vector<RunSummary> summarise_runs(Strings& warnings) {
    std::vector<RunSummary> summaries;
    for (const RunDirectory& directory : all_runs()) {
        try {
            auto summary = directory.read_summary();
            // An older summary file has no project.
            if (summary && summary->project.empty())
                describe_origin(read_plan_without_cases(directory), *summary);
            summaries.push_back(summary ? std::move(*summary) : Run(directory).summary());
        } catch (const std::exception& error) {
            warnings.push_back(message_of(error));
        }
    }
    return summaries;
}

}  // namespace daisyflow
