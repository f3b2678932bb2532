// `daisyflow accept` makes a run's figures the new baseline.
#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/console_output.h"
#include "regression/accept_and_drop.h"
#include "report/json_values.h"
#include "run/run.h"
#include "store/home_directory.h"

namespace daisyflow::cli {

int accept(const AcceptOptions& options) {
    const RunDirectory directory = find_run(options.run);
    const Plan plan = directory.read_plan_without_cases();
    Strings cases;
    if (options.only.empty()) {
        accept_run(plan);
    } else {
        cases = accept_matching_cases(Run(directory).report(), options.only);
    }
    const std::string& branch = plan.lineage.branch;
    const Json json{{"run", plan.run},
                    {"workflow", plan.workflow},
                    {"project", plan.lineage.project},
                    {"branch", text_or_null(branch)},
                    {"cases", cases.empty() ? Json() : Json(cases)}};
    const std::string only = cases.empty()
                                 ? ""
                                 : fmt::format(" for {}: {}", counted(cases.size(), "case"),
                                               shortened(join(cases, ", "), 500));
    print(options.json
              ? json_line(json) + '\n'
              : printable(fmt::format("Run {} is the new baseline of {}{}{}.\n", plan.run,
                                      plan.workflow, branch.empty() ? "" : " on " + branch, only)));
    return exit_ok;
}

}  // namespace daisyflow::cli
