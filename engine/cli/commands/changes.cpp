// `daisyflow changes` finds change points in a CSV file.
#include <fmt/core.h>

#include "base/error.h"
#include "base/files.h"
#include "cli/commands.h"
#include "cli/console_output.h"
#include "cli/views/history_changes_compare.h"

namespace daisyflow::cli {

int changes(const ChangesOptions& options) {
    constexpr std::size_t most_bytes = 256U << 20U;
    const std::string& file = options.file;
    std::optional<std::string> bytes;
    try {
        bytes = read_if_present(file == "-" ? "/dev/stdin" : file, 0, most_bytes + 1);
    } catch (const SystemError& error) {
        throw InputError(fmt::format("{}; name a CSV file", error.what()));
    }
    if (!bytes) throw InputError(file + ": no such file; check the path");
    if (bytes->size() > most_bytes)
        throw InputError(file + ": this is over the limit of 256 MiB; split it");
    const Sheet sheet = read_sheet(*bytes, file);
    print_message(sheet.warnings);
    print_pieces(
        [&](const Sink& sink) { (options.json ? json_changes : text_changes)(sheet, sink); });
    return exit_ok;
}

}  // namespace daisyflow::cli
