// Reads the keys that a build and a benchmark share: `env`, `modules` and `container`.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "model/benchmark.h"
#include "yaml/typed_fields.h"

namespace daisyflow {

[[nodiscard]] Pairs read_env(const Field& field, const Strings& parameters);

// Reads `modules` and `container`, and adds the partitions that they name to `partition_keys`.
[[nodiscard]] Software read_software(const Field& field, std::vector<Located>& partition_keys);

// Reads a text in which `$name` will be expanded.
[[nodiscard]] std::string read_expandable(const Field& field);

// A script may be a list of lines.
[[nodiscard]] std::string read_script(const Field& field);

// Returns the first hundred names, which are enough to find a typing mistake.
[[nodiscard]] std::set<std::string> variables_in_script(const std::string& text);

// Warns of variables that would silently be empty: `$N` where the parameter is `n`, or one of the
// `unavailable_parameters`.
void warn_of_unset_variables(const Field& script, const Strings& parameters, const Pairs& env,
                             const Strings& unavailable_parameters = {});

void warn_ignored(const Field& field, const std::string& consequence);

// Warns of the keys that other tools act on and daisyflow does not.
void warn_of_ignored_keys(const Field& field);

}  // namespace daisyflow
