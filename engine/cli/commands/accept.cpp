// `daisyflow accept` makes a run's figures the new baseline.
#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/console_output.h"
#include "cli/views/command_json.h"
#include "regression/history_queries.h"
#include "store/home_directory.h"

namespace daisyflow::cli {

int accept(const RunOptions& options) {
    const Plan plan = find_run(options.run).read_plan();
    accept_run(plan);
    const std::string& branch = plan.lineage.branch;
    print(options.json
              ? json_acceptance(plan)
              : printable(fmt::format("Run {} is the new baseline of {}{}.\n", plan.run,
                                      plan.workflow, branch.empty() ? "" : " on " + branch)));
    return exit_ok;
}

}  // namespace daisyflow::cli
