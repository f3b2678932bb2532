#include "analysis/series_index.h"

#include <algorithm>

#include "analysis/unit_conversion.h"

namespace daisyflow {

std::string joined_without_unit(SeriesKey key) {
    key.unit.clear();
    return key.joined();
}

SeriesIndex::SeriesIndex(const History& history) {
    for (const Series& series : history.series)
        series_[joined_without_unit(series.key)].push_back(&series);
    for (const Pairs& context : history.contexts)
        is_dirty_.push_back(value_in(context, "dirty") == "true");
}

std::vector<Point> SeriesIndex::points_for(const SeriesKey& key, const Result& result,
                                           bool has_printed_unit) const {
    const auto found = series_.find(joined_without_unit(key));
    if (found == series_.end()) return {};
    const std::vector<const Series*>& alike = found->second;
    const auto first =
        std::ranges::find_if(alike, [](const Series* one) { return !one->key.unit.empty(); });
    const std::string& first_unit =
        first == alike.end() || key.unit.empty() ? key.unit : (*first)->key.unit;
    // What somebody tried out without committing it is no baseline for a clean checkout.
    const bool is_clean = value_in(result.circumstances, "dirty") != "true";
    std::vector<Point> points;
    for (const Series* series : alike) {
        const std::string& unit = series->key.unit;
        if (!has_printed_unit && unit != key.unit) continue;
        const auto ratio = unit_ratio(unit.empty() ? first_unit : unit, key.unit);
        if (!ratio) continue;
        for (Point point : series->points) {
            point.value *= *ratio;
            if (!is_clean || !is_dirty_[point.context] || point.is_accepted)
                points.push_back(point);
        }
    }
    if (alike.size() > 1) std::ranges::stable_sort(points, {}, &Point::run);
    return points;
}

}  // namespace daisyflow
