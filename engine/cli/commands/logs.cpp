// `daisyflow logs` prints the output of builds and cases.
#include <fmt/core.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/console_output.h"
#include "cli/log_selection.h"
#include "cli/views/command_json.h"
#include "run/run.h"
#include "store/home_directory.h"

namespace daisyflow::cli {

int logs(const LogsOptions& options) {
    // `logs solver` means the latest run: an id is digits, dashes and four hex digits.
    const bool names_run = options.run.find_first_of("0123456789") == 0 &&
                           options.run.find_first_not_of("0123456789abcdef-") == std::string::npos;
    const bool shifts = options.pattern.empty() && !names_run;
    const Run run(find_run(shifts ? "" : options.run));
    const Pairs selected = select_logs(run.report(), shifts ? options.run : options.pattern);
    if (selected.empty()) print_message("Nothing has been printed.");
    if (options.json) {
        print_pieces([&](const Sink& sink) { json_logs(selected, sink); });
        return exit_ok;
    }
    for (const auto& [id, file] : selected) {
        const std::string text = read_if_present(file).value_or("");
        if (selected.size() > 1) print(printable(fmt::format("==> {} <==\n", id)));
        print(::isatty(STDOUT_FILENO) != 0 ? printable(text) : text);
        if (selected.size() > 1 && !text.ends_with('\n')) print("\n");
    }
    return exit_ok;
}

}  // namespace daisyflow::cli
