// `notify`: the user's command, with a summary in Markdown on its standard input.
#pragma once

#include <string>

#include "base/environment_variables.h"
#include "base/files.h"

namespace daisyflow {

// `variables` are added to this process's. What the command prints is appended to `log`, without
// credentials. Gives what went wrong, if anything did.
[[nodiscard]] std::string notify(const std::string& command, const std::string& summary,
                                 const Environment& variables, const Path& directory,
                                 const Path& log);

}  // namespace daisyflow
