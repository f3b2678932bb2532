// The CSV that likwid-perfctr writes for one group, of a whole program or of one marked region.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "metrics/likwid/performance_groups.h"

namespace daisyflow {

struct LikwidTable {
    using Row = std::vector<std::optional<double>>;  // by hardware thread; empty if unreadable

    std::vector<unsigned> cpus;
    Named<Row> counters;
    Named<Row> metrics;  // by label
};

// Empty where the text holds no table.
[[nodiscard]] LikwidTable parse_likwid_table(const std::string& csv);

// Sums the group's quantities over all hardware threads, in base units, and leaves out those whose
// counters do not work. Every program has instructions, cycles, loads and memory traffic, so a 0
// for these means such a counter. A count of 0 floating-point operations is kept.
[[nodiscard]] Named<double> likwid_quantities(const LikwidGroup& group, const LikwidTable& table);

}  // namespace daisyflow
