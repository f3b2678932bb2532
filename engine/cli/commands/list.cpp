// `daisyflow list` lists the stored runs.
#include "base/error.h"
#include "cli/commands.h"
#include "cli/console_output.h"
#include "cli/views/command_json.h"
#include "cli/views/run_list.h"
#include "run/run_summaries.h"
#include "store/home_directory.h"

namespace daisyflow::cli {

int list(const OutputOptions& options) {
    Strings warnings;
    const auto summaries = summarise_runs(warnings);
    warn(warnings);
    if (options.json) {
        print(json_runs(summaries));
    } else if (summaries.empty()) {
        print_message("There are no runs in " + home_directory().string());
    } else {
        print(text_runs(summaries));
    }
    return exit_ok;
}

}  // namespace daisyflow::cli
