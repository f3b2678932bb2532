// `daisyflow list` lists the stored runs.
#include "base/error.h"
#include "cli/commands.h"
#include "cli/console_output.h"
#include "report/json.h"
#include "report/json_values.h"
#include "report/text_table.h"
#include "run/run_summaries.h"
#include "store/home_directory.h"

namespace daisyflow::cli {
namespace {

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

}  // namespace

int list(const OutputOptions& options) {
    Strings warnings;
    const auto summaries = summarise_runs(warnings);
    warn(warnings);
    if (options.json) {
        Json runs = Json::array();
        for (const RunSummary& summary : summaries) runs.push_back(run_json(summary));
        print(json_line(Json{{"runs", runs}}) + '\n');
    } else if (summaries.empty()) {
        print_message("There are no runs in " + home_directory().string());
    } else {
        print(text_runs(summaries));
    }
    return exit_ok;
}

}  // namespace daisyflow::cli
