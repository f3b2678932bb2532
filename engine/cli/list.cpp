#include "base/time.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "report/json.h"
#include "report/table.h"
#include "run/run.h"
#include "store/home.h"

namespace daisyflow::cli {

int list(const Options& options) {
    std::vector<Summary> summaries;
    for (const RunDirectory& directory : all_runs()) {
        try {
            auto summary = directory.read_summary();
            summaries.push_back(summary ? std::move(*summary) : Run(directory).summary());
        } catch (const std::exception& error) {
            tell(std::string("warning: ") + error.what());
        }
    }
    std::vector<Strings> rows{{"run", "workflow", "submitted (UTC)", "status", "cases"}};
    for (const Summary& summary : summaries) {
        rows.push_back({summary.run, summary.workflow,
                        format_utc(summary.created, "%Y-%m-%d %H:%M"),
                        std::string(name_of(summary.tally.verdict())), summary.tally.describe()});
    }
    if (options.json) {
        print(json_runs(summaries));
    } else if (summaries.empty()) {
        tell("There are no runs in " + home_directory().string());
    } else {
        print(format_table(std::move(rows)));
    }
    return exit_ok;
}

}  // namespace daisyflow::cli
