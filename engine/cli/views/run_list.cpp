#include "cli/views/run_list.h"

#include "report/text_table.h"

namespace daisyflow {

std::string text_runs(const std::vector<RunSummary>& summaries) {
    std::vector<Strings> rows;
    rows.reserve(summaries.size());
    for (const RunSummary& summary : summaries) {
        rows.push_back({summary.run, summary.workflow,
                        std::string(name_of(summary.tally.overall_status())),
                        summary.tally.describe()});
    }
    return format_table(
        {{"run", Cell::key}, {"workflow", Cell::text}, {"status"}, {"cases", Cell::text}}, rows);
}

}  // namespace daisyflow
