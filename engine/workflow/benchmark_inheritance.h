// How a benchmark inherits from `parameters`, and a variant from its benchmark. It is done on the
// YAML tree, so that one reader serves all three and errors point at what was written.
#pragma once

#include <cstddef>

#include "yaml/parser.h"

namespace daisyflow {

// A benchmark inherits the `threshold` of `parameters` under a key of its own, because that map may
// name figures that the benchmark lacks.
inline constexpr const char* inherited_threshold_key = "parameters.threshold";

// In a map of thresholds, this stands for the figures that it does not name.
inline constexpr const char* default_threshold_key = "default";

// The keys of `own` override those of `inherited`. Maps such as `env` and `slurm` merge key by key.
[[nodiscard]] Yaml inherit(const Yaml& inherited, const Yaml& own);

// The part of `parameters` that benchmarks inherit.
[[nodiscard]] Yaml inheritable_part(const Yaml& parameters);

// Estimates the memory that reading the tree takes.
[[nodiscard]] std::size_t estimated_bytes_of(const YamlNode& node);

}  // namespace daisyflow
