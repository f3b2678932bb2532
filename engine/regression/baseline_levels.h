// Splits a series into levels, and marks the normal values that a new one is compared with.
//
// The normal level starts at the first point, at an accepted one, or with three improvements in a
// row. Points that were found regressed do not join it, so a regression is reported until it is
// fixed or accepted. Outliers do not join it either.
#pragma once

#include <cstddef>
#include <vector>

#include "model/run_history.h"

namespace daisyflow {

struct LevelValue {
    double value = 0;
    bool is_normal = true;
    std::size_t index = 0;  // of its point
};

using Level = std::vector<LevelValue>;

// Gives at least one level, the oldest first. Single spikes are left out. `latest` is the value
// after the last point, and shows whether that point was a spike.
[[nodiscard]] std::vector<Level> levels_of(const std::vector<Point>& past, double latest);

}  // namespace daisyflow
