// `env`: entries that may refer to each other, in any order, and to what is inherited.
#pragma once

#include <string>

#include "base/environment_variables.h"
#include "base/named_values.h"

namespace daisyflow {

// Sets the entries in `environment`. An entry's own name means an earlier entry of that name, else
// the inherited value, so that `PATH: bin:$PATH` works. Gives the other names that had no value.
// Throws InputError on a cycle.
[[nodiscard]] Strings apply_env(const Pairs& entries, Environment& environment);

// The names that `text` refers to. Throws InputError if it cannot be expanded.
[[nodiscard]] Strings references_in(const std::string& text);

// For what is settled before submitting, and so can refer only to parameters. Throws InputError.
[[nodiscard]] std::string expand_parameters(const std::string& text, const Pairs& parameters);

}  // namespace daisyflow
