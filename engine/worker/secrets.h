// A report holds no environment. But it does hold the end of a failed command's output, where a
// `set -x` may have printed a credential.
#pragma once

#include <string>

#include "base/environment.h"
#include "model/result.h"

namespace daisyflow {

// By its name, such as SLURM_JWT or HF_TOKEN. A value too short to be one is not.
[[nodiscard]] bool is_secret(const std::string& name, const std::string& value);

// With $NAME in place of each value.
[[nodiscard]] std::string without_secrets(std::string text, const Environment& secrets);

void remove_secrets(Result& result, const Environment& secrets);

}  // namespace daisyflow
