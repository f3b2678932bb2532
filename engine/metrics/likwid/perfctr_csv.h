// The CSV that likwid-perfctr writes for one group, of a whole program or of one marked region.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "metrics/likwid/performance_groups.h"

namespace daisyflow {

struct LikwidTable {
    using Row = std::vector<std::optional<double>>;  // by hardware thread; a dead counter has none

    std::vector<unsigned> cpus;
    Named<Row> counters;
    Named<Row> metrics;  // by label
};

// Empty where the text holds no table.
[[nodiscard]] LikwidTable parse_likwid_table(const std::string& csv);

// The group's quantities, over all hardware threads and in base units, without those whose counters
// are dead. No program runs without instructions, cycles, loads or memory traffic, so there a 0 is
// a dead counter too; a 0 for operations is given as it stands.
[[nodiscard]] Named<double> likwid_quantities(const LikwidGroup& group, const LikwidTable& table);

}  // namespace daisyflow
