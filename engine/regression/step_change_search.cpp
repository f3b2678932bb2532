#include "regression/step_change_search.h"

#include <algorithm>
#include <cmath>

#include "stats/change_points.h"
#include "stats/series_noise.h"

namespace daisyflow {
namespace {

// The noise is that of at most this many runs before a step, since a machine's noise changes.
constexpr std::size_t noise_window = 100;

// A level with fewer values than this borrows the spread of the levels before it.
constexpr double enough_degrees_of_freedom = 40;

// A higher correlation than this comes from a drift, which the test should find and not excuse.
constexpr double most_correlation = 0.6;

// A single unusual value between normal ones is no evidence of a step. `latest` shows whether
// the last value was one.
Level without_single_spikes(const Level& level, double latest) {
    Level kept;
    for (std::size_t i = 0; i < level.size(); ++i) {
        const LevelValue& one = level[i];
        const double next = i + 1 < level.size() ? level[i + 1].value : latest;
        const bool is_spike = !one.is_normal && i > 0 && level[i - 1].is_normal &&
                              std::abs(next - level[i - 1].value) < std::abs(next - one.value) / 2;
        if (!is_spike) kept.push_back(one);
    }
    return kept;
}

}  // namespace

double Step::error() const {
    const SeriesNoise noise{1, correlation};
    return deviation *
           std::sqrt(noise.variance_of_mean(runs_before) + noise.variance_of_mean(runs_after));
}

StepSearch::StepSearch(const PastLevels& past, double latest)
    : level_(without_single_spikes(past.levels.back(), latest)), all_(1), normal_(1) {
    level_.push_back({latest, false, past.points.size()});
    int exponent = 0;
    for (const LevelValue& one : level_) scale_ = std::max(scale_, std::abs(one.value));
    static_cast<void>(std::frexp(scale_, &exponent));
    scale_ = std::ldexp(0.5, exponent);  // a power of two, so that scaling does not round
    const auto normal = std::ranges::find_if(level_, &LevelValue::is_normal);
    if (normal != level_.end()) origin_ = normal->value / scale_;
    for (const LevelValue& one : level_) {
        all_.push_back(all_.back().with(scaled(one.value)));
        normal_.push_back(one.is_normal ? normal_.back().with(scaled(one.value)) : normal_.back());
    }
    pool_earlier_variance(past.levels);
}

void StepSearch::pool_earlier_variance(const std::vector<Level>& levels) {
    const auto room = [&] {
        return enough_degrees_of_freedom - normal_.back().count - pooled_degrees_of_freedom_;
    };
    for (auto level = levels.rbegin() + 1; level != levels.rend() && room() > 0; ++level) {
        RunningSums sums;
        double unit = 0;
        for (auto one = level->rbegin(); one != level->rend() && sums.count <= room(); ++one) {
            if (one->is_normal && unit == 0) unit = one->value;
            if (one->is_normal && unit != 0) sums = sums.with(one->value / unit);
        }
        if (sums.count < 2 || sums.mean() == 0) continue;
        pooled_squares_ += sums.residual() / (sums.mean() * sums.mean());
        pooled_degrees_of_freedom_ += sums.count - 1;
    }
}

Step StepSearch::step_at(std::size_t place) const {
    const RunningSums& before = normal_[place];
    const RunningSums after = all_.back().without(all_[place]);
    const auto oldest =
        std::ranges::lower_bound(normal_, before.count - noise_window, {}, &RunningSums::count);
    const RunningSums recent = before.without(*oldest);
    const double level = before.mean() + origin_;
    const double degrees_of_freedom = recent.count + after.count - 2 + pooled_degrees_of_freedom_;
    const double squares = recent.residual() + after.residual() + pooled_squares_ * level * level;
    return {
        .start = level_[place].index,
        .runs_before = static_cast<std::size_t>(before.count),
        .runs_after = static_cast<std::size_t>(after.count),
        .before = level * scale_,
        .after = after.count == 1 ? level_.back().value : (after.mean() + origin_) * scale_,
        .deviation = degrees_of_freedom > 0 ? std::sqrt(squares / degrees_of_freedom) * scale_ : 0,
        .degrees_of_freedom = degrees_of_freedom};
}

std::optional<double> StepSearch::correlation_before(std::size_t place) const {
    double products = 0;
    double squares = 0;
    double last = 0;
    for (std::size_t i = 0; i < place; ++i) {
        if (!level_[i].is_normal) continue;
        const double residual = scaled(level_[i].value) - normal_[place].mean();
        products += residual * std::exchange(last, residual);
        squares += residual * residual;
    }
    return squares > 0 ? std::optional(products / squares) : std::nullopt;
}

std::optional<double> StepSearch::correlation() const {
    const double count = normal_.back().count;
    const auto seen = count < 2 * shortest_level ? std::nullopt : correlation_before(level_.size());
    // The estimate from a short series is too low, and this corrects its bias.
    return seen ? std::optional(*seen + (1 + 4 * *seen) / count) : std::nullopt;
}

std::optional<Step> StepSearch::latest_alone() const {
    if (normal_.back().count == 0) return std::nullopt;
    return step_at(level_.size() - 1);
}

std::optional<Step> StepSearch::strongest(double least_correlation) const {
    std::optional<std::size_t> best;
    double largest = 0;
    double lowest = INFINITY;  // of the means of the last one, two, three ... values
    double highest = -lowest;
    for (std::size_t place = level_.size() - 1; normal_[place].count >= shortest_level; --place) {
        const Step step = step_at(place);
        lowest = std::min(lowest, step.after);
        highest = std::max(highest, step.after);
        // A step has been fixed if the last values, however many, are nearer to the old level.
        const double middle = step.before / 2 + step.after / 2;
        if (step.after > step.before ? lowest <= middle : highest >= middle) continue;
        // Where values repeat exactly, t would be infinite for several steps.
        const double least_deviation = 1e-7 * scale_;
        const double t = std::abs(step.after - step.before) /
                         std::max(step.deviation, least_deviation) /
                         std::sqrt(1 / static_cast<double>(step.runs_before) +
                                   1 / static_cast<double>(step.runs_after));
        if (t <= largest) continue;
        largest = t;
        best = place;
    }
    if (!best) return std::nullopt;
    Step step = step_at(*best);
    step.correlation = std::clamp(
        std::max(correlation_before(*best).value_or(0), least_correlation), 0.0, most_correlation);
    return step;
}

bool StepSearch::is_gradual(const Step& step) const {
    RunningSums all;
    RunningSums before;
    RunningSums times;
    double products = 0;
    for (const LevelValue& one : level_) {
        // Outliers and fixed regressions belong to neither the line nor the step.
        const bool is_between = (one.value < step.after) != (one.value < step.before);
        if (one.index < step.start && !one.is_normal && !is_between) continue;
        const auto time = static_cast<double>(one.index);
        products += time * scaled(one.value);
        times = times.with(time);
        all = all.with(scaled(one.value));
        if (one.index < step.start) before = all;
    }
    products -= all.sum * times.mean();
    return all.residual() - products * products / times.residual() <
           before.residual() + all.without(before).residual();
}

}  // namespace daisyflow
