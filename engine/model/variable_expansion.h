// Expands the entries of `env`, which may refer to each other and to inherited variables.
#pragma once

#include <string>

#include "base/environment_variables.h"
#include "base/named_values.h"

namespace daisyflow {

// Sets the entries in `environment`, and returns the names that had no value. An entry's own name
// refers to an earlier entry of that name or else to the inherited value, so that `PATH: bin:$PATH`
// works. Throws InputError on a cycle.
[[nodiscard]] Strings apply_env(const Pairs& entries, Environment& environment);

// Returns the names that `text` refers to. Throws InputError if it cannot be expanded.
[[nodiscard]] Strings references_in(const std::string& text);

// Expands a value before submission, when only parameters are known. Throws InputError.
[[nodiscard]] std::string expand_parameters(const std::string& text, const Pairs& parameters);

}  // namespace daisyflow
