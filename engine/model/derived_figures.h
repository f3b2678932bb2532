// What the names in the formulas of `derive` stand for.
#pragma once

#include <optional>
#include <string>

#include "model/benchmark.h"

namespace daisyflow {

// Returns the entry of `extract` or `derive` with that name, or null.
[[nodiscard]] const Extraction* find_own_figure(const Benchmark& benchmark, const std::string& key);

[[nodiscard]] bool is_derived_figure(const Benchmark& benchmark, const std::string& key);

// The key of the user's figure or the catalogue's metric that a name stands for; empty if neither.
[[nodiscard]] std::string figure_named(const Benchmark& benchmark, const std::string& name);

// The figures that one is worked out from, by its formula or as one of the catalogue's quotients.
[[nodiscard]] Strings direct_inputs_of(const Benchmark& benchmark, const std::string& key);

// The same, followed by their inputs and so on.
[[nodiscard]] Strings all_inputs_of(const Benchmark& benchmark, const std::string& key);

// A parameter's value in a formula: a number, a size in bytes or a time in seconds.
[[nodiscard]] std::optional<double> number_of_parameter(const std::string& value);

}  // namespace daisyflow
