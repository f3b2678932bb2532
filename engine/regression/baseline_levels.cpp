#include "regression/baseline_levels.h"

#include <algorithm>
#include <cmath>

#include "stats/change_points.h"
#include "stats/running_sums.h"
#include "stats/sample_statistics.h"
#include "stats/series_noise.h"
#include "stats/student_t.h"

namespace daisyflow {
namespace {

bool was_flagged(const Point& point) {
    return !point.is_accepted &&
           (point.finding == ChangeKind::regressed || point.finding == ChangeKind::improved);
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

// A single unusual value between normal ones is no evidence of a step.
void drop_spikes(Level& level, double latest) {
    Level kept;
    for (std::size_t i = 0; i < level.size(); ++i) {
        const LevelValue& one = level[i];
        const double next = i + 1 < level.size() ? level[i + 1].value : latest;
        const bool is_spike = !one.is_normal && i > 0 && level[i - 1].is_normal &&
                              std::abs(next - level[i - 1].value) < std::abs(next - one.value) / 2;
        if (!is_spike) kept.push_back(one);
    }
    level = std::move(kept);
}

}  // namespace

std::vector<Level> levels_of(const std::vector<Point>& past, double latest) {
    std::vector<Level> levels(1);
    for (std::size_t i = 0; i < past.size();) {
        const Point& first = past[i];
        std::size_t end = i + 1;
        while (was_flagged(first) && end < past.size() && was_flagged(past[end]) &&
               past[end].finding == first.finding)
            ++end;
        const bool is_new_level = first.is_accepted || (first.finding == ChangeKind::improved &&
                                                        end - i >= shortest_level);
        if (was_flagged(first)) mark_start_of_change(levels.back(), past, first.value);
        if (is_new_level) levels.emplace_back();
        for (; i < end; ++i)
            levels.back().push_back({past[i].value, is_new_level || !was_flagged(first), i});
    }
    for (Level& level : levels) mark_outliers(level);
    drop_spikes(levels.back(), latest);
    return levels;
}

}  // namespace daisyflow
