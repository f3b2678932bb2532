#include "regression/history_series_lookup.h"

#include <algorithm>

#include "model/history_series_key.h"
#include "model/unit_conversion.h"

namespace daisyflow {
namespace {

using Alike = std::vector<const Series*>;

// What to multiply the values of one of the series by, to have them in the unit `wanted`.
std::optional<double> ratio_to(const std::string& wanted, const Series& series,
                               const Alike& alike) {
    if (series.key.unit == wanted) return 1;
    if (!series.key.unit.empty()) return unit_ratio(series.key.unit, wanted);
    const auto first =
        std::ranges::find_if(alike, [](const Series* one) { return !one->key.unit.empty(); });
    return first == alike.end() ? 1 : unit_ratio((*first)->key.unit, wanted);
}

std::vector<Point> points_in(const std::string& unit, const Alike& alike, bool converts) {
    std::vector<Point> points;
    for (const Series* series : alike) {
        const auto ratio = ratio_to(unit, *series, alike);
        if (!ratio || (!converts && series->key.unit != unit)) continue;
        for (const Point& point : series->points) points.emplace_back(point).value *= *ratio;
    }
    if (alike.size() == 1) return points;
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

SeriesIndex::SeriesIndex(const History& history) {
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
    // What somebody tried out without committing it is no baseline for a clean checkout.
    if (value_in(result.circumstances, "dirty") != "true")
        std::erase_if(points, [&](const Point& point) {
            return is_dirty_[point.context] && !point.is_accepted;
        });
    return points;
}

void join_series(History& history) {
    std::unordered_map<std::string, Alike> groups(history.series.size());
    for (const Series& series : history.series)
        groups[joined_without_unit(series.key)].push_back(&series);
    const auto own = [&](const Series* series) -> Series& {
        return history.series[static_cast<std::size_t>(series - history.series.data())];
    };
    // The declared unit is part of the definition, so units that differ here were printed.
    for (auto& [key, alike] : groups) {
        while (alike.size() > 1) {
            Series& latest = own(std::ranges::max(
                alike, {}, [](const Series* series) { return series->points.back().run; }));
            std::vector<Point> points = points_in(latest.key.unit, alike, true);
            Alike others;
            for (const Series* series : alike) {
                if (!ratio_to(latest.key.unit, *series, alike)) {
                    others.push_back(series);
                } else {
                    own(series).points.clear();
                }
            }
            latest.points = std::move(points);
            alike = std::move(others);
        }
    }
    std::erase_if(history.series, [](const Series& series) { return series.points.empty(); });
}

}  // namespace daisyflow
