#include "run/notify_command.h"

#include <fmt/core.h>

#include "base/credential_redactor.h"
#include "base/exception_message.h"
#include "base/text.h"
#include "process/run_process.h"

namespace daisyflow {

std::string notify(const std::string& command, const std::string& summary,
                   const Environment& variables, const Path& directory, const Path& log) {
    constexpr double seconds = 60;
    Environment environment = current_environment();
    for (const auto& [name, value] : variables) environment[name] = value;
    try {
        const CapturedProcess ran =
            capture({{find_program("bash").value_or("/bin/bash"), "-eo", "pipefail", "-c", command},
                     &environment,
                     path_exists(directory) ? directory : "/"},
                    seconds, summary);
        // The command may contain a webhook's URL, which is a credential.
        Redactor redactor(environment);
        for (const auto& word : split(command, " \t\n'\"")) {
            if (word.starts_with("https://") || word.starts_with("http://"))
                redactor.add("WEBHOOK", word);
        }
        open_for_append(log).write_all(redactor.redact(ran.output + ran.errors), log);
        return ran.outcome.succeeded()
                   ? ""
                   : fmt::format("'notify' {}; see {}", ran.outcome.describe(), log.string());
    } catch (const std::runtime_error& error) {
        return fmt::format("'notify' failed: {}", message_of(error));
    }
}

}  // namespace daisyflow
