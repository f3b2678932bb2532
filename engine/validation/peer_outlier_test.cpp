#include "validation/peer_outlier_test.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "stats/sample_statistics.h"

namespace daisyflow {
namespace {

// The chance that a sound node fails, over all of its figures. It is below the promised 1 in 1,000,
// because removing the outliers makes the spread a little too small.
constexpr double false_alarms = 0.0005;

// One minus the confidence level of the other bounds.
constexpr double doubt = 0.01;

// A few peers can agree by chance. So their spread is pooled with an assumed one, which counts as
// this many peers. A threshold below the default lowers it in proportion.
constexpr double assumed_spread = 0.028;
constexpr double assumed_peers = 100;

// A few peers can also differ by chance. So for a pass, a spread above the assumed one is pooled
// with it too, but only lightly, so that a noisy check still shows.
constexpr double assumed_peers_for_a_pass = 2;

// An outlier lies this many standard deviations from the median, as in Rousseeuw's reweighted
// estimators.
constexpr double outlier_distance = 2.5;

// A fault only makes a figure worse, so this takes the better of two middle values.
double safe_median(const std::vector<double>& sorted, Better better) {
    if (better == Better::unknown) return median(sorted);
    return sorted[(sorted.size() - (better == Better::higher ? 0 : 1)) / 2];
}

double variance_of(const std::vector<double>& values) {
    RunningSums sums;
    for (const double value : values) sums = sums.with(value);
    return sums.count > 1 ? sums.residual() / (sums.count - 1) : 0;
}

// Removes values far from the median until none is left to remove. The scale is the median absolute
// deviation, or that of the better half if it is smaller, since faulty nodes do not widen that
// half.
void remove_outliers(std::vector<double>& sorted, Better better, double least_share) {
    constexpr double mad_to_deviation = 1.4826;
    for (std::size_t removed = 1; removed > 0;) {
        const double middle = safe_median(sorted, better);
        std::vector<double> distances = sorted;
        for (double& value : distances) value = std::abs(value - middle);
        double deviation = median(distances);
        if (better != Better::unknown && distances.size() > 1) {
            if (better == Better::higher) std::ranges::reverse(distances);
            distances.resize(distances.size() / 2);
            deviation = std::min(deviation, median(distances));
        }
        const double scale = std::max(mad_to_deviation * deviation, least_share * std::abs(middle));
        removed = std::erase_if(sorted, [&](double value) {
            return std::abs(value - middle) > outlier_distance * scale;
        });
    }
}

// The distance from the centre that a sound node exceeds with that chance.
double prediction_limit(const PeerReference& reference, double spread, double chance,
                        double own_variance) {
    const double variance = spread * spread;
    // The median of one or two values is their mean.
    const double of_centre = (reference.peers > 2 ? std::numbers::pi / 2 : 1) / reference.peers;
    const double sides = reference.better == Better::unknown ? 2 : 1;
    return t_quantile(chance / sides, assumed_peers + reference.peers - 1) *
           std::sqrt(std::max(variance, own_variance) + of_centre * variance);
}

}  // namespace

double PeerReference::gap_of(double value) const {
    if (better == Better::unknown) return std::abs(value - centre);
    return better == Better::higher ? centre - value : value - centre;
}

bool PeerReference::is_off(double value, double share) const {
    const double gap = gap_of(value);
    return gap > tolerance && gap > prediction_limit(*this, spread, share * false_alarms, 0);
}

double PeerReference::largest_passing_gap(double own_variance) const {
    return thresholds_to_rule_out * tolerance -
           std::max(lead, prediction_limit(*this, noise, doubt, own_variance));
}

PeerReference reference_of(std::vector<double> values, std::size_t sources,
                           const PeerCriteria& criteria, const std::vector<double>& own) {
    const double assumed_share =
        assumed_spread * std::min(1.0, criteria.threshold / default_peer_threshold);
    const double each = static_cast<double>(sources) / static_cast<double>(values.size());
    std::ranges::sort(values);
    remove_outliers(values, criteria.better, assumed_share);
    std::vector<double> others = values;
    for (const double value : own) {
        if (const auto found = std::ranges::find(others, value); found != others.end())
            others.erase(found);
    }
    if (!others.empty()) values = std::move(others);
    const double centre = median(values);
    const double peers = std::max(1.0, each * static_cast<double>(values.size()));
    const double measured = variance_of(values);
    const double assumed = std::pow(assumed_share * centre, 2);
    const auto pooled = [&](double weight) {
        return (weight * assumed + (peers - 1) * measured) / (weight + peers - 1);
    };
    return {.better = criteria.better,
            .centre = centre,
            .tolerance = criteria.threshold * std::abs(centre),
            .spread = std::sqrt(std::max(measured, pooled(assumed_peers))),
            .noise = std::sqrt(std::max(pooled(assumed_peers_for_a_pass), pooled(assumed_peers))),
            .peers = peers};
}

PeerFinding judge_figure(const std::vector<double>& measurements, const PeerReference& reference,
                         double share, bool is_final, bool must_rule_out) {
    const auto count = static_cast<double>(measurements.size());
    const double middle = median(measurements);
    const double gap = reference.gap_of(middle);
    // One stray measurement among several hardly moves their median, so this spread ignores it.
    const double passing =
        reference.largest_passing_gap(std::pow(relative_spread(measurements) * middle, 2) / count);
    if (gap <= reference.tolerance)
        return gap <= passing || !must_rule_out ? PeerFinding::sound : PeerFinding::unclear;
    if (count < 2 && !is_final) return PeerFinding::unclear;
    const double own_variance = variance_of(measurements) / count;
    // How far further measurements could move the figure.
    const double margin = is_final ? 0 : t_quantile(doubt, count - 1) * std::sqrt(own_variance);
    const double limit =
        prediction_limit(reference, reference.spread, share * false_alarms, own_variance);
    if (gap - margin > reference.tolerance && gap > limit) return PeerFinding::off;
    return gap + margin <= std::min(limit, passing) ? PeerFinding::sound : PeerFinding::unclear;
}

}  // namespace daisyflow
