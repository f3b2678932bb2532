#include "worker/skip_condition.h"

#include <fmt/core.h>

#include "base/text.h"
#include "worker/command/shell_arguments.h"
#include "worker/secret_redaction.h"

namespace daisyflow {
namespace {

// `! tesst -d /scratch` would succeed on every node. This ends the script when a command is
// missing, cannot be executed or is killed, which PIPESTATUS shows even behind `!`. SIGPIPE (141)
// is normal. It has no line break, so that bash's messages give the user's line numbers.
constexpr const char* end_if_broken =
    R"(command_not_found_handle() { echo "$1: command not found" >&2; kill -USR2 $$; exit 127; }; )"
    R"(trap 'exit 127' USR2; )"
    R"(trap 'for daisyflow_status in "${PIPESTATUS[@]}"; do case $daisyflow_status in 141) ;; )"
    R"(12[679]|1[345]?) trap - DEBUG EXIT; exit $daisyflow_status;; esac; done' DEBUG EXIT; )";

std::string as_one_line(const std::string& text) {
    constexpr std::size_t most_bytes = 1U << 16U;
    constexpr std::size_t width = 300;
    const std::string safe = without_secrets(std::string_view(text).substr(0, most_bytes));
    return shortened(printable(join(split(safe, " \t\r\n"), " ")), width);
}

}  // namespace

void skip_if_asked(CaseScripts& scripts, Execution& execution) {
    const std::string& condition = scripts.benchmark().skip_if;
    if (condition.empty()) return;
    Script script = scripts.make_skip_condition();
    if (arguments_without_shell(condition, script.environment).empty())
        script.text.insert(0, end_if_broken);
    CapturedStreams printed;
    try {
        if (!execution.run_condition("skip_if", script, printed)) return;
    } catch (const CaseStopped& stopped) {
        if (stopped.status != Status::failed) throw;
        throw CaseStopped(Status::failed,
                          fmt::format("{}; it must exit with 0 to skip the case or 1 to run it, "
                                      "and can look for a program with 'command -v'",
                                      stopped.what()));
    }
    std::string reason = as_one_line(printed.output.text);
    if (reason.empty()) reason = as_one_line(printed.errors.text);
    if (reason.empty()) reason = "skip_if is true: " + as_one_line(condition);
    execution.result().circumstances.emplace_back("skipped_by", "skip_if");
    throw CaseStopped(Status::skipped, reason);
}

}  // namespace daisyflow
