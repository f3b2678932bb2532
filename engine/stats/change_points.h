// Finds where a series moves to another level and stays there.
//
// The noise is estimated from the differences between neighbours, which steps hardly touch,
// together with how long it persists. Lone spikes are taken out. Intervals of every scale then
// propose their best split, and a split is kept if the levels on its two sides differ by more than
// that noise can explain. No noise model is assumed beyond that.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

namespace daisyflow {

// A level has at least this many values.
inline constexpr std::size_t shortest_level = 3;

struct ChangePoint {
    std::size_t index = 0;  // of the first value of the new level
    double before = 0;      // the medians of the two levels
    double after = 0;

    // Nothing where the level before is 0.
    [[nodiscard]] std::optional<double> relative() const;
};

// A NaN is a gap, and keeps its index.
[[nodiscard]] std::vector<ChangePoint> find_change_points(const std::vector<double>& values);

}  // namespace daisyflow
