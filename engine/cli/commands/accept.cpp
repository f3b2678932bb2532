// `daisyflow accept` makes a run's figures the new baseline.
#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/console_output.h"
#include "regression/history_queries.h"
#include "report/json_values.h"
#include "store/home_directory.h"

namespace daisyflow::cli {

int accept(const RunOptions& options) {
    const Plan plan = find_run(options.run).read_plan();
    accept_run(plan);
    const std::string& branch = plan.lineage.branch;
    const Json json{{"run", plan.run},
                    {"workflow", plan.workflow},
                    {"project", plan.lineage.project},
                    {"branch", text_or_null(branch)}};
    print(options.json
              ? json_line(json) + '\n'
              : printable(fmt::format("Run {} is the new baseline of {}{}.\n", plan.run,
                                      plan.workflow, branch.empty() ? "" : " on " + branch)));
    return exit_ok;
}

}  // namespace daisyflow::cli
