// Finds the points of a series in a history, across different spellings and printed units.
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "model/result.h"
#include "model/run_history.h"

namespace daisyflow {

// Gives the same text for all keys of one series.
[[nodiscard]] std::string joined_without_unit(SeriesKey key);

class SeriesIndex {
public:
    explicit SeriesIndex(const History& history);

    // The oldest first, in the unit of `key`. If that is a printed unit, the points in other
    // printed units are converted, and those without a unit are in the one that was printed first.
    [[nodiscard]] std::vector<Point> all_points(const SeriesKey& key, bool has_printed_unit) const;

    // Gives those that can be a baseline for the result. Runs with uncommitted changes count only
    // if they were accepted, or if the result has such changes too and clean runs are lacking:
    // there are fewer than three, or the commit has moved on since the last one.
    [[nodiscard]] std::vector<Point> points_for(const SeriesKey& key, const Result& result,
                                                bool has_printed_unit) const;

private:
    const History& history_;
    // By the key without its unit, in the order of their first points.
    std::unordered_map<std::string, std::vector<const Series*>> series_;
    std::vector<bool> is_dirty_;  // by context
};

// Merges the series that SeriesIndex treats as one. The result has the key of the latest.
void join_series(History& history);

}  // namespace daisyflow
