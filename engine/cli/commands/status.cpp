// `daisyflow status` advances a run and shows its progress.
#include <fmt/core.h>

#include "cli/commands.h"
#include "cli/console_output.h"
#include "cli/progress_display.h"
#include "cli/views/command_json.h"
#include "report/text_wrapping.h"
#include "run/run.h"
#include "store/home_directory.h"

namespace daisyflow::cli {

int status(const RunOptions& options) {
    Run run(find_run(options.run));
    int status = exit_ok;
    try {
        run.advance();
    } catch (const SystemError& error) {
        print_message(fmt::format("{}; showing the state that was last stored", error.what()));
        status = exit_system;
    }
    const RunSummary summary = run.summary();
    print(options.json
              ? json_summary(summary)
              : format_prose(fmt::format(
                    "{}, run {}: {} ({})\n{}\n", summary.workflow, summary.run,
                    name_of(summary.tally.overall_status()),
                    run.is_finished() ? summary.tally.describe() : describe_progress(summary),
                    summary.directory)));
    return status;
}

}  // namespace daisyflow::cli
