// The keys that a build and a benchmark share: `env`, `modules`, `container`.
#pragma once

#include <string>
#include <vector>

#include "base/yaml_reader.h"
#include "model/benchmark.h"

namespace daisyflow {

[[nodiscard]] Pairs read_env(const Field& field, const Strings& parameters);

// From the map that holds `modules` and `container`. The partitions that modules are given for
// are added to `partition_keys`.
[[nodiscard]] Software read_software(const Field& field, std::vector<Located>& partition_keys);

// A text in which `$name` will be expanded.
[[nodiscard]] std::string read_expandable(const Field& field);

// A script may be a list of lines.
[[nodiscard]] std::string read_script(const Field& field);

// Warns of the keys that other tools act on and daisyflow does not.
void warn_of_idle_keys(const Field& field);

}  // namespace daisyflow
