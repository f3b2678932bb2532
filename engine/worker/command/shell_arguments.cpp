#include "worker/command/shell_arguments.h"

#include "base/text.h"
#include "model/shell_script_normalisation.h"
#include "process/run_process.h"

namespace daisyflow {

Pairs shell_functions(const Environment& environment) {
    // The name is followed by %%, or by () in Red Hat's bash 4.2.
    constexpr std::string_view prefix = "BASH_FUNC_";
    Pairs functions;
    for (auto entry = environment.lower_bound(prefix);
         entry != environment.end() && entry->first.starts_with(prefix); ++entry) {
        const auto& [name, body] = *entry;
        if (name.ends_with("%%") || name.ends_with("()"))
            functions.emplace_back(name.substr(prefix.size(), name.size() - prefix.size() - 2),
                                   body);
    }
    return functions;
}

Strings arguments_without_shell(const std::string& command, const Environment& environment) {
    // These shell builtins may also exist as programs that behave differently.
    static const Strings shell_words{"time", "exec", "command", "cd",   "kill",  "ulimit", "umask",
                                     "type", "wait", "read",    "eval", "alias", "source", "."};
    const std::string text = normalised_script(command);
    if (text.find_first_of("\n\"'\\$`|&;<>(){}[]*?~#!") != std::string_view::npos) return {};
    Strings words = split(text, " \t");
    if (words.empty() || contains(words[0], '=') || contains(shell_words, words[0])) return {};
    return lookup(shell_functions(environment), words[0]) == nullptr ? words : Strings();
}

Strings shell_arguments(const std::string& script) {
    return {"bash", "-eo", "pipefail", "-c", script};
}

Strings host_shell_arguments(const std::string& script) {
    Strings words = shell_arguments(script);
    words[0] = find_program(words[0]).value_or("/bin/bash");
    return words;
}

}  // namespace daisyflow
