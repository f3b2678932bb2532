// LIKWID's performance groups: what each can truthfully tell, and the fewest that cover some keys.
//
// A label is not believed. On Zen 2 to 4 "DP" and "SP" read one event, and on most Arm cores
// "Memory data volume" is the traffic of a cache. So the events behind a label are looked at, which
// also serves CPUs that came after this code.
#pragma once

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

// By the model's name, since LIKWID has the same groups for the models with and without it.
[[nodiscard]] bool has_hbm(const std::string& cpu_name);

// How memory_volume falls short of exact with the groups of this folder and release; often empty.
[[nodiscard]] std::string likwid_memory_note(const std::string& architecture,
                                             const std::string& version);

// The first list of quantities that add up to the key and are all among `known`; empty if none is.
[[nodiscard]] Strings likwid_quantities_for(const std::string& key, const Strings& known);

// The names of the fewest groups that cover as many of the keys as can be covered.
[[nodiscard]] Strings fewest_likwid_groups(const std::vector<LikwidGroup>& groups,
                                           const Strings& keys);

}  // namespace daisyflow
