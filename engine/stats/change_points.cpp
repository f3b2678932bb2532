#include "stats/change_points.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "stats/sample_statistics.h"
#include "stats/series_noise.h"

namespace daisyflow {
namespace {

using Values = std::vector<double>;

// The least noise that is assumed, relative to the level. It matters where values repeat exactly.
constexpr double least_noise = 1e-3;

// A step must exceed this many standard errors.
constexpr double step_limit = 3.9;

// These keep the work on one boundary constant, however long the series is: how many values to each
// side of it are looked at, and how often it may move.
constexpr std::size_t boundary_reach = 1000;
constexpr int most_moves = 30;

struct Split {
    std::size_t begin;
    std::size_t at;
    std::size_t end;
    double strength = 0;  // in standard errors
};

class ChangePointSearch {
public:
    ChangePointSearch(const Values& values, SeriesNoise noise)
        : measured_(without_lone_spikes(values, noise.deviation)), noise_(noise), sums_{0} {
        for (const double value : without_spikes(measured_, noise.deviation))
            sums_.push_back(sums_.back() + value);
        // With few values the noise itself is uncertain.
        limit_ = step_limit * (1 + 2 / static_cast<double>(values.size()));
    }

    std::vector<std::size_t> boundaries() && {
        std::set<std::size_t> places{0, measured_.size()};
        for (const Split& split : candidates()) {
            if (*places.upper_bound(split.begin) >= split.end) places.insert(split.at);
        }
        for (const std::size_t at : places)
            boundaries_.push_back({at, boundaries_.size() - 1, boundaries_.size() + 1});
        for (std::size_t i = 0; i < boundaries_.size(); ++i) mark_stale(i);
        do {
            move_stale_boundaries();
        } while (drop_weakest());
        std::vector<std::size_t> left;
        for (std::size_t i = 0; i < boundaries_.size(); i = boundaries_[i].next)
            left.push_back(boundaries_[i].at);
        return left;
    }

private:
    // The boundaries form a linked list, whose first and last entries are the ends of the series.
    struct Boundary {
        std::size_t at;
        std::size_t previous;
        std::size_t next;
        double strength = 0;
        int moves = 0;
    };

    [[nodiscard]] double mean(std::size_t begin, std::size_t end) const {
        return (sums_[end] - sums_[begin]) / static_cast<double>(end - begin);
    }

    [[nodiscard]] Split split_at(std::size_t begin, std::size_t at, std::size_t end) const {
        const double error =
            std::sqrt(noise_.variance_of_mean(at - begin) + noise_.variance_of_mean(end - at));
        return {begin, at, end, std::abs(mean(at, end) - mean(begin, at)) / error};
    }

    // The best split of the interval, among the places from `low` to `high`.
    [[nodiscard]] Split best_split(std::size_t begin, std::size_t end, std::size_t low,
                                   std::size_t high) const {
        const double level = mean(begin, end);
        std::size_t best = std::max(begin + shortest_level, low);
        double most = 0;
        for (std::size_t at = best; at <= std::min(end - shortest_level, high); ++at) {
            const double excess =
                sums_[at] - sums_[begin] - level * static_cast<double>(at - begin);
            const auto sizes = static_cast<double>((at - begin) * (end - at));
            if (excess * excess <= most * sizes) continue;
            most = excess * excess / sizes;
            best = at;
        }
        return split_at(begin, best, end);
    }

    // The significant splits of intervals of every length, the strongest first.
    [[nodiscard]] std::vector<Split> candidates() const {
        std::vector<Split> splits;
        const std::size_t size = measured_.size();
        for (std::size_t length = size; length >= 2 * shortest_level; length = length * 2 / 3) {
            for (std::size_t begin = 0;; begin = std::min(begin + length / 2, size - length)) {
                if (const Split split = best_split(begin, begin + length, 0, size);
                    split.strength > limit_)
                    splits.push_back(split);
                if (begin + length == size) break;
            }
        }
        std::ranges::stable_sort(splits, std::greater(), &Split::strength);
        return splits;
    }

    [[nodiscard]] bool is_inner(std::size_t i) const { return i > 0 && i + 1 < boundaries_.size(); }

    void mark_stale(std::size_t i) {
        if (is_inner(i)) stale_.insert(i);
    }

    // Moves each boundary whose neighbours have changed to its best place, from left to right.
    void move_stale_boundaries() {
        for (auto next = stale_.begin(); next != stale_.end();) {
            const std::size_t i = stale_.extract(next).value();
            Boundary& boundary = boundaries_[i];
            const std::size_t at =
                best_split(boundaries_[boundary.previous].at, boundaries_[boundary.next].at,
                           boundary.at - std::min(boundary.at, boundary_reach),
                           boundary.at + boundary_reach)
                    .at;
            if (at != boundary.at && boundary.moves++ < most_moves) {
                boundary.at = at;
                mark_stale(boundary.previous);
                mark_stale(boundary.next);
                update_strength(boundary.previous);
            }
            update_strength(i);
            next = stale_.upper_bound(i);
        }
    }

    // Spikes close together can shift a mean. A level also needs three shifted values in a row.
    [[nodiscard]] bool holds_level(std::size_t begin, std::size_t end, std::size_t boundary,
                                   double other) const {
        const double step = mean(begin, end) - other;
        std::size_t in_a_row = 0;
        for (std::size_t i = std::max(begin, boundary - std::min(boundary, boundary_reach));
             i < std::min(end, boundary + boundary_reach) && in_a_row < shortest_level; ++i)
            in_a_row = (measured_[i] - other) / step > 0.25 ? in_a_row + 1 : 0;
        return in_a_row == shortest_level;
    }

    void update_strength(std::size_t i) {
        if (!is_inner(i)) return;
        Boundary& boundary = boundaries_[i];
        const auto [begin, at, end, strength] =
            split_at(boundaries_[boundary.previous].at, boundary.at, boundaries_[boundary.next].at);
        const bool separates_levels = strength > 0 && holds_level(begin, at, at, mean(at, end)) &&
                                      holds_level(at, end, at, mean(begin, at));
        weak_.erase({boundary.strength, i});
        boundary.strength = separates_levels ? strength : 0;
        if (boundary.strength < limit_) weak_.emplace(boundary.strength, i);
    }

    bool drop_weakest() {
        if (weak_.empty()) return false;
        const std::size_t i = weak_.extract(weak_.begin()).value().second;
        const Boundary& boundary = boundaries_[i];
        boundaries_[boundary.previous].next = boundary.next;
        boundaries_[boundary.next].previous = boundary.previous;
        stale_.erase(i);
        mark_stale(boundary.previous);
        mark_stale(boundary.next);
        return true;
    }

    Values measured_;  // without single spikes
    SeriesNoise noise_;
    Values sums_;  // of the values without spikes, up to each index
    double limit_ = 0;
    std::vector<Boundary> boundaries_;
    std::set<std::size_t> stale_;                    // in `boundaries_`
    std::set<std::pair<double, std::size_t>> weak_;  // below the limit, by strength
};

}  // namespace

std::optional<double> ChangePoint::relative() const {
    return before == 0 ? std::nullopt : std::optional((after - before) / std::abs(before));
}

std::vector<ChangePoint> find_change_points(const std::vector<double>& values) {
    Values present;
    std::vector<std::size_t> places;
    double largest = 0;
    for (std::size_t i = 0; i < values.size(); ++i) {
        if (!std::isfinite(values[i])) continue;
        present.push_back(values[i]);
        places.push_back(i);
        largest = std::max(largest, std::abs(values[i]));
    }
    if (present.size() < 2 * shortest_level || largest == 0) return {};

    // Noise grows with the level, which logarithms even out.
    const bool are_positive = std::ranges::min(present) > 0;
    Values scaled = present;
    for (double& value : scaled) value = are_positive ? std::log(value) : value / largest;
    const double floor =
        least_noise * (are_positive ? 1 : std::max(1e-3, std::abs(median(scaled))));
    const auto boundaries =
        ChangePointSearch(scaled, noise_of(scaled, std::max(floor, rounding_noise(scaled))))
            .boundaries();

    const auto level = [&](std::size_t i) {
        return median({present.begin() + static_cast<std::ptrdiff_t>(boundaries[i]),
                       present.begin() + static_cast<std::ptrdiff_t>(boundaries[i + 1])});
    };
    std::vector<ChangePoint> changes;
    for (std::size_t i = 1; i + 1 < boundaries.size(); ++i)
        changes.push_back({places[boundaries[i]], level(i - 1), level(i)});
    return changes;
}

}  // namespace daisyflow
