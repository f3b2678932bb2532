#include "regression/history_series_lookup.h"

#include <algorithm>

#include "model/history_series_key.h"
#include "model/unit_conversion.h"

namespace daisyflow {
namespace {

// Series whose keys differ only in spelling or unit.
using SeriesGroup = std::vector<const Series*>;

// The factor that converts the values of the series to the unit `wanted`.
std::optional<double> ratio_to(const std::string& wanted, const Series& series,
                               const SeriesGroup& group) {
    if (series.key.unit == wanted) return 1;
    if (!series.key.unit.empty()) return unit_ratio(series.key.unit, wanted);
    const auto first =
        std::ranges::find_if(group, [](const Series* one) { return !one->key.unit.empty(); });
    return first == group.end() ? 1 : unit_ratio((*first)->key.unit, wanted);
}

std::vector<Point> points_in(const std::string& unit, const SeriesGroup& group, bool converts) {
    std::vector<Point> points;
    for (const Series* series : group) {
        const auto ratio = ratio_to(unit, *series, group);
        if (!ratio || (!converts && series->key.unit != unit)) continue;
        for (const Point& point : series->points) points.emplace_back(point).value *= *ratio;
    }
    if (group.size() == 1) return points;
    std::ranges::stable_sort(points, {}, &Point::run);
    // A matrix may hold one size in two spellings, and a run still counts once.
    const auto is_same_run = [](const Point& a, const Point& b) { return a.run == b.run; };
    points.erase(std::unique(points.begin(), points.end(), is_same_run), points.end());
    return points;
}

}  // namespace

std::string joined_without_unit(SeriesKey key) {
    key.unit.clear();
    return normalised_key(std::move(key)).joined();
}

SeriesIndex::SeriesIndex(const History& history) : history_(history) {
    for (const Series& series : history.series)
        series_[joined_without_unit(series.key)].push_back(&series);
    for (const Pairs& context : history.contexts)
        is_dirty_.push_back(value_in(context, "dirty") == "true");
}

std::vector<Point> SeriesIndex::all_points(const SeriesKey& key, bool has_printed_unit) const {
    const auto found = series_.find(joined_without_unit(key));
    if (found == series_.end()) return {};
    return points_in(key.unit, found->second, has_printed_unit);
}

std::vector<Point> SeriesIndex::points_for(const SeriesKey& key, const Result& result,
                                           bool has_printed_unit) const {
    std::vector<Point> points = all_points(key, has_printed_unit);
    const auto is_clean = [&](const Point& point) { return !is_dirty_[point.context]; };
    const auto commit_of = [&](const Point& point) {
        return value_in(history_.contexts[point.context], "commit");
    };
    constexpr std::ptrdiff_t enough_clean_runs = 3;
    const bool is_dirty = value_in(result.circumstances, "dirty") == "true";
    if (is_dirty && std::ranges::count_if(points, is_clean) < enough_clean_runs) return points;
    const Point last = is_dirty ? *std::find_if(points.rbegin(), points.rend(), is_clean) : Point();
    std::erase_if(points, [&](const Point& point) {
        return !is_clean(point) && !point.is_accepted &&
               (!is_dirty || point.run < last.run || commit_of(point) == commit_of(last));
    });
    return points;
}

void join_series(History& history) {
    std::unordered_map<std::string, SeriesGroup> groups(history.series.size());
    for (const Series& series : history.series)
        groups[joined_without_unit(series.key)].push_back(&series);
    const auto own = [&](const Series* series) -> Series& {
        return history.series[static_cast<std::size_t>(series - history.series.data())];
    };
    // The declared unit is part of the definition, so units that differ here were printed.
    for (auto& [key, group] : groups) {
        while (group.size() > 1) {
            Series& latest = own(std::ranges::max(
                group, {}, [](const Series* series) { return series->points.back().run; }));
            std::vector<Point> points = points_in(latest.key.unit, group, true);
            SeriesGroup others;
            for (const Series* series : group) {
                if (!ratio_to(latest.key.unit, *series, group)) {
                    others.push_back(series);
                } else {
                    own(series).points.clear();
                }
            }
            latest.points = std::move(points);
            group = std::move(others);
        }
    }
    std::erase_if(history.series, [](const Series& series) { return series.points.empty(); });
}

}  // namespace daisyflow
