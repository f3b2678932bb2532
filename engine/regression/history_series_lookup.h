// The past points that a figure is judged against.
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "model/result.h"
#include "model/run_history.h"

namespace daisyflow {

// Equal for the keys of one series.
[[nodiscard]] std::string joined_without_unit(SeriesKey key);

class SeriesIndex {
public:
    explicit SeriesIndex(const History& history);

    // The oldest first, in the unit of `key`. If that is a printed unit, the points in other
    // printed units are converted, and those without a unit are in the one that was printed first.
    [[nodiscard]] std::vector<Point> all_points(const SeriesKey& key, bool has_printed_unit) const;

    // Those of them that can be a baseline for the result.
    [[nodiscard]] std::vector<Point> points_for(const SeriesKey& key, const Result& result,
                                                bool has_printed_unit) const;

private:
    // By the key without its unit, in the order of their first points.
    std::unordered_map<std::string, std::vector<const Series*>> series_;
    std::vector<bool> is_dirty_;  // by context
};

// Makes one series of those that SeriesIndex takes for one, with the key of the latest.
void join_series(History& history);

}  // namespace daisyflow
