// Reads LIKWID's performance groups, and finds the fewest that cover a list of keys.
//
// Labels can mislead. On Zen 2 to 4, "DP" and "SP" read the same event, and on most Arm cores
// "Memory data volume" is the traffic of a cache. The events behind each label are therefore
// checked, which also works for CPUs that are newer than this code.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/files.h"

namespace daisyflow {

struct LikwidMetric {
    std::string quantity;  // a metric key, or a part of memory_volume or of energy
    std::string label;     // of its row among the metrics; empty for a bare event
    std::string formula;
    double scale = 1;  // to the base unit
    Strings counters;  // that the formula reads
};

struct LikwidGroup {
    std::string name;
    std::size_t events = 0;
    std::vector<LikwidMetric> provided_metrics;
};

// From the folder of one architecture. `cpu_type` is LIKWID's name for the CPU.
[[nodiscard]] std::vector<LikwidGroup> read_likwid_groups(const Path& folder,
                                                          const std::string& cpu_type,
                                                          bool with_hbm = false);

// A formula has numbers, names, + - * / and parentheses. Gives nothing if it is malformed, or
// `value_of` knows no value for one of its names.
[[nodiscard]] std::optional<double> evaluate_formula(
    std::string_view formula,
    const std::function<std::optional<double>(std::string_view)>& value_of);

// By the model's name, since LIKWID has the same groups for the models with and without it.
[[nodiscard]] bool has_hbm(const std::string& cpu_name);

// Why memory_volume is not exact with this architecture and release of LIKWID. Often empty.
[[nodiscard]] std::string likwid_memory_note(const std::string& architecture,
                                             const std::string& version);

// The first list of quantities that add up to the key and are all among `known`; empty if none is.
[[nodiscard]] Strings likwid_quantities_for(const std::string& key, const Strings& known);

// The names of the fewest groups that cover as many of the keys as can be covered.
[[nodiscard]] Strings fewest_likwid_groups(const std::vector<LikwidGroup>& groups,
                                           const Strings& keys);

}  // namespace daisyflow
