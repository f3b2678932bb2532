// Removes credentials from logs and results, which quote what programs print. The worker
// remembers every credential that it has given to a script, since a later case may print it too.
#pragma once

#include <string>
#include <string_view>

#include "base/environment_variables.h"
#include "model/result.h"

namespace daisyflow {

void remember_secrets(const Environment& environment);

// These replace each remembered credential with the name of its variable.
[[nodiscard]] std::string without_secrets(std::string_view text);
void remove_secrets(Result& result);

}  // namespace daisyflow
