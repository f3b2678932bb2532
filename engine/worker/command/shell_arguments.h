// How a workflow's text becomes a program's arguments.
#pragma once

#include <string>

#include "base/environment_variables.h"

namespace daisyflow {

// The words of a command that means the same without a shell, whose start-up would be timed with
// it; nothing for any other, such as one that calls a function exported in `environment`.
[[nodiscard]] Strings arguments_without_shell(const std::string& command,
                                              const Environment& environment);

// The functions that bash takes from `environment`: each name, with "() { ... }".
[[nodiscard]] Pairs shell_functions(const Environment& environment);

[[nodiscard]] Strings shell_arguments(const std::string& script);
// The same with the bash of our own PATH, which a workflow's `env` cannot have spoilt.
[[nodiscard]] Strings host_shell_arguments(const std::string& script);

}  // namespace daisyflow
