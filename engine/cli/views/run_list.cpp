#include "cli/views/run_list.h"

#include "base/time.h"
#include "report/text_table.h"

namespace daisyflow {

std::string text_runs(const std::vector<RunSummary>& summaries) {
    std::vector<Strings> rows{{"run", "workflow", "submitted (UTC)", "status", "cases"}};
    for (const RunSummary& summary : summaries) {
        rows.push_back(
            {summary.run, summary.workflow, format_utc(summary.created, "%Y-%m-%d %H:%M"),
             std::string(name_of(summary.tally.overall_status())), summary.tally.describe()});
    }
    return format_table(std::move(rows));
}

}  // namespace daisyflow
