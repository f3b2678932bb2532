#include "base/error.h"
#include "base/time.h"
#include "cli/commands.h"
#include "cli/starting.h"
#include "cli/waiting.h"
#include "run/validation_draft.h"

namespace daisyflow::cli {

int validate(const Options& options) {
    const Terms terms = terms_of(options);
    ValidationOrder order{.partition = options.name,
                          .nodes = options.nodes,
                          .reservation = options.reservation,
                          .workflow = options.workflow,
                          .drains = options.drain,
                          .drain_at_most = options.drain_at_most,
                          .local = options.local};
    try {
        if (!options.wait.empty()) order.wait = parse_duration(options.wait);
    } catch (const InputError& error) {
        throw InputError(std::string("--wait: ") + error.what());
    }
    return start_drafts(draft_validation(std::move(order)), terms, options);
}

}  // namespace daisyflow::cli
