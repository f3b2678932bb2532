// Turns a workflow's command into the arguments of a process, with or without a shell.
#pragma once

#include <string>

#include "base/environment_variables.h"

namespace daisyflow {

// Splits a command that needs no shell into words, so that the shell's start-up is not timed.
// Returns nothing for any other command, such as one that calls an exported function.
[[nodiscard]] Strings arguments_without_shell(const std::string& command,
                                              const Environment& environment);

// The functions that bash takes from `environment`: each name, with "() { ... }".
[[nodiscard]] Pairs shell_functions(const Environment& environment);

[[nodiscard]] Strings shell_arguments(const std::string& script);
// The same, but with bash from the worker's own PATH, which a workflow's `env` cannot change.
[[nodiscard]] Strings host_shell_arguments(const std::string& script);

}  // namespace daisyflow
