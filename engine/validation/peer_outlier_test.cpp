#include "validation/peer_outlier_test.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "stats/sample_statistics.h"
#include "stats/student_t.h"

namespace daisyflow {
namespace {

// For a node, over all its figures. It is below the 1 in 1,000 that is promised, because leaving
// out the outliers makes the spread a little too small.
constexpr double false_alarms = 0.0005;

// The chance that a figure is on the other side of a bound than it was shown to be.
constexpr double doubt = 0.01;

// A few peers can agree by chance. So their spread is pooled with an assumed one, which counts as
// this many peers. A threshold below the default lowers it in proportion.
constexpr double assumed_spread = 0.028;
constexpr double assumed_peers = 100;

// In standard deviations, as in Rousseeuw's reweighted estimators.
constexpr double outlier_distance = 2.5;

// A fault only makes a figure worse, so of two in the middle the better one is the safer.
double safe_median(const std::vector<double>& sorted, Better better) {
    if (better == Better::unknown) return median(sorted);
    return sorted[(sorted.size() - (better == Better::higher ? 0 : 1)) / 2];
}

double variance_of(const std::vector<double>& values) {
    const auto count = static_cast<double>(values.size());
    const double mean = std::reduce(values.begin(), values.end()) / count;
    double sum = 0;
    for (const double value : values) sum += (value - mean) * (value - mean);
    return count > 1 ? sum / (count - 1) : 0;
}

// Clips around the median until none is left to clip. The scale is the median absolute deviation,
// or that of the better half if it is less, since faulty nodes do not widen that.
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

// How far from the centre a sound node lies with that chance. `own_variance` is that of the node's
// figure as its own measurements show it.
double prediction_limit(const PeerReference& reference, double chance, double own_variance) {
    const double variance = reference.spread * reference.spread;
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
    return gap > tolerance && gap > prediction_limit(*this, share * false_alarms, 0);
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
    const double pooled =
        (assumed_peers * assumed + (peers - 1) * measured) / (assumed_peers + peers - 1);
    return {criteria.better, centre, criteria.threshold * std::abs(centre),
            std::sqrt(std::max(measured, pooled)), peers};
}

PeerFinding judge_figure(const std::vector<double>& measurements, const PeerReference& reference,
                         double share, bool is_final) {
    const auto is_near = [&](double one) { return reference.gap_of(one) <= reference.tolerance; };
    if (std::ranges::any_of(measurements, is_near)) return PeerFinding::sound;
    const auto count = static_cast<double>(measurements.size());
    if (count < 2 && !is_final) return PeerFinding::unclear;
    const double gap = reference.gap_of(median(measurements));
    const double own_variance = variance_of(measurements) / count;
    // How far further measurements could move the figure.
    const double margin = is_final ? 0 : t_quantile(doubt, count - 1) * std::sqrt(own_variance);
    const double limit = prediction_limit(reference, share * false_alarms, own_variance);
    if (gap - margin > reference.tolerance && gap > limit) return PeerFinding::off;
    const double passing = thresholds_to_rule_out * reference.tolerance -
                           prediction_limit(reference, doubt, own_variance);
    return gap + margin <= std::min(limit, passing) ? PeerFinding::sound : PeerFinding::unclear;
}

std::optional<std::string> majority_of(Strings votes) {
    if (votes.size() < 2) return std::nullopt;
    std::ranges::sort(votes);
    const std::string& middle = votes[votes.size() / 2];
    if (2 * std::ranges::count(votes, middle) > std::ssize(votes)) return middle;
    return std::nullopt;
}

}  // namespace daisyflow
