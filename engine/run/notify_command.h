// Runs the workflow's `notify` command, with a summary in Markdown on its standard input.
#pragma once

#include <string>

#include "base/environment_variables.h"
#include "base/files.h"

namespace daisyflow {

// `variables` are added to this process's environment. The command's output is appended to `log`
// with credentials redacted. Returns an error message, or an empty string on success.
[[nodiscard]] std::string notify(const std::string& command, const std::string& summary,
                                 const Environment& variables, const Path& directory,
                                 const Path& log);

}  // namespace daisyflow
