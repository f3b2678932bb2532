// `daisyflow submit` runs workflows.
#include "cli/commands.h"
#include "cli/start_runs.h"
#include "cli/wait_for_runs.h"

namespace daisyflow::cli {

int submit(const SubmitOptions& options) {
    const CancelConditions conditions = cancel_conditions_of(options);
    SubmitRequest request{options.files,   {.partitions = options.partitions, .only = options.only},
                          options.event,   options.branch,
                          options.confirm, options.against};
    request.selection.local = options.local || options.partitions == Strings{local_partition};
    request.is_dry_run = options.dry_run;
    return start_prepared_runs(prepare_runs(request), conditions, options);
}

}  // namespace daisyflow::cli
