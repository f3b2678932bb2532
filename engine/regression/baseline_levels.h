// Splits a series into levels, and marks the normal values that a new one is compared with.
//
// The normal level starts at the first point, at an accepted one, or with three improvements in a
// row. Points that were found regressed do not join it, so a regression is reported until it is
// fixed or accepted. Outliers do not join it either.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "model/run_history.h"

namespace daisyflow {

struct LevelValue {
    double value = 0;
    bool is_normal = true;
    std::size_t index = 0;  // of its point
};

using Level = std::vector<LevelValue>;

// The points before a new value. They are split once, however often the case is measured again.
struct PastLevels {
    // A level also starts at the point with the index `level_start`.
    PastLevels(std::vector<Point> past = {}, std::optional<std::size_t> level_start = {});

    std::vector<Point> points;
    std::vector<Level> levels;  // at least one, the oldest first
};

}  // namespace daisyflow
