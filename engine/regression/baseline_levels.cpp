#include "regression/baseline_levels.h"

#include <algorithm>
#include <cmath>

#include "stats/change_points.h"
#include "stats/sample_statistics.h"
#include "stats/series_noise.h"

namespace daisyflow {
namespace {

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
        if (past[one.index].finding != ChangeKind::inconclusive ||
            std::abs(one.value - changed) >= std::abs(one.value - usual))
            return;
        one.is_normal = false;
    }
}

// Rosner's test. Going outwards from the median, the first value that lies too far from those
// before it is an outlier, and so are all beyond it. At most a sixth of the values can be outliers.
void mark_outliers(Level& level) {
    constexpr double chance = 0.002;  // that a series of normal noise loses a value
    std::vector<LevelValue*> normal;
    std::vector<double> values;
    for (LevelValue& one : level) {
        if (!one.is_normal) continue;
        normal.push_back(&one);
        values.push_back(one.value);
    }
    if (values.size() <= shortest_level) return;
    const double middle = median(values);
    const auto distance = [&](const LevelValue* one) { return std::abs(one->value - middle); };
    std::ranges::sort(normal, {}, distance);
    const double least_deviation = rounding_noise(values);
    const std::size_t kept = values.size() - std::max<std::size_t>(1, values.size() / 6);
    RunningSums inner;
    for (std::size_t i = 0; i < normal.size(); inner = inner.with(normal[i++]->value - middle)) {
        if (i < kept) continue;
        const double error =
            std::max(least_deviation, std::sqrt(inner.residual() / (inner.count - 1))) *
            std::sqrt(1 + 1 / inner.count);
        const double gap = std::abs(normal[i]->value - middle - inner.mean());
        // No quantile of t is below 3 here, and the quantile is slow to compute.
        if (gap <= 3 * error ||
            gap <= t_quantile(chance / 2 / (inner.count + 1), inner.count - 1) * error)
            continue;
        for (; i < normal.size(); ++i) normal[i]->is_normal = false;
        return;
    }
}

}  // namespace

PastLevels::PastLevels(std::vector<Point> past, std::optional<std::size_t> level_start)
    : points(std::move(past)), levels(1) {
    const auto starts_level = [&](std::size_t i) {
        return points[i].is_accepted || i == level_start;
    };
    const auto was_flagged = [&](std::size_t i) {
        return !starts_level(i) && (points[i].finding == ChangeKind::regressed ||
                                    points[i].finding == ChangeKind::improved);
    };
    for (std::size_t i = 0; i < points.size();) {
        const Point& first = points[i];
        std::size_t end = i + 1;
        while (was_flagged(i) && end < points.size() && was_flagged(end) &&
               points[end].finding == first.finding)
            ++end;
        const bool is_new_level =
            starts_level(i) || (first.finding == ChangeKind::improved && end - i >= shortest_level);
        if (was_flagged(i)) mark_start_of_change(levels.back(), points, first.value);
        if (is_new_level) levels.emplace_back();
        for (; i < end; ++i)
            levels.back().push_back({points[i].value, is_new_level || !was_flagged(i), i});
    }
    for (Level& level : levels) mark_outliers(level);
}

}  // namespace daisyflow
