#include "analysis/normal_level.h"

#include <algorithm>
#include <cmath>

#include "analysis/change_points.h"
#include "analysis/series_noise.h"
#include "analysis/statistics.h"

namespace daisyflow {
namespace {

bool stands_out(const Point& point) {
    return !point.is_accepted &&
           (point.finding == Finding::regressed || point.finding == Finding::improved);
}

// A change is often proved only some runs after it began. Those runs belong to it.
void mark_start_of_change(Level& level, const std::vector<Point>& past, double changed) {
    constexpr std::size_t most_values = 100;
    std::vector<double> normal;
    for (auto one = level.rbegin(); one != level.rend() && normal.size() < most_values; ++one) {
        if (one->is_normal) normal.push_back(one->value);
    }
    if (normal.size() <= shortest_level) return;
    const double usual = median({normal.begin() + 1, normal.end()});
    for (std::size_t i = level.size() - 1; i >= shortest_level; --i) {
        LevelValue& one = level[i];
        if (past[one.index].finding != Finding::inconclusive ||
            std::abs(one.value - changed) >= std::abs(one.value - usual))
            return;
        one.is_normal = false;
    }
}

void drop_spikes(Level& level, double latest) {
    if (level.size() < 2 * shortest_level) return;
    std::vector<double> values;
    for (const LevelValue& one : level) values.push_back(one.value);
    values.push_back(latest);
    const std::vector<double> clean =
        without_lone_spikes(values, noise_of(values, rounding_noise(values)).deviation);
    // The first value may be the only one from before a change.
    const std::size_t first = level.front().index;
    std::erase_if(level, [&](const LevelValue& one) {
        return one.index > first && clean[one.index - first] != one.value;
    });
}

}  // namespace

std::vector<Level> levels_of(const std::vector<Point>& past, double latest) {
    std::vector<Level> levels(1);
    for (std::size_t i = 0; i < past.size();) {
        const Point& first = past[i];
        std::size_t end = i + 1;
        while (stands_out(first) && end < past.size() && stands_out(past[end]) &&
               past[end].finding == first.finding)
            ++end;
        const bool is_new_level =
            first.is_accepted || (first.finding == Finding::improved && end - i >= shortest_level);
        if (stands_out(first)) mark_start_of_change(levels.back(), past, first.value);
        if (is_new_level) levels.emplace_back();
        for (; i < end; ++i)
            levels.back().push_back({past[i].value, is_new_level || !stands_out(first), i});
    }
    for (Level& level : levels) {
        if (!level.empty())
            drop_spikes(level, &level == &levels.back() ? latest : level.back().value);
    }
    return levels;
}

}  // namespace daisyflow
