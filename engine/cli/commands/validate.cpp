// `daisyflow validate` tests the nodes of a partition.
#include "base/error.h"
#include "base/time.h"
#include "cli/commands.h"
#include "cli/start_runs.h"
#include "cli/wait_for_runs.h"
#include "submit/prepare_validation.h"

namespace daisyflow::cli {

int validate(const ValidateOptions& options) {
    const CancelConditions conditions = cancel_conditions_of(options);
    ValidationRequest request{.partition = options.partition,
                              .nodes = options.nodes,
                              .reservation = options.reservation,
                              .workflow = options.workflow,
                              .drains = options.drain,
                              .drain_at_most = options.drain_at_most,
                              .local = options.local};
    try {
        if (!options.wait.empty()) request.wait = parse_duration(options.wait);
    } catch (const InputError& error) {
        throw InputError(std::string("--wait: ") + error.what());
    }
    return start_prepared_runs(prepare_validation(std::move(request)), conditions, options);
}

}  // namespace daisyflow::cli
