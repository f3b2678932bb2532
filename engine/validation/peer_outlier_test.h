// Compares one node's figure with those of its peers, by a prediction limit of Student's t. No
// result depends on the order of the values. docs/validation.md has the method, and
// docs/performance.md its error rates.
#pragma once

#include <cstddef>
#include <vector>

#include "model/metric_catalogue.h"

namespace daisyflow {

// The share by which a figure must be off to fail, if its benchmark has no `threshold`.
inline constexpr double default_peer_threshold = 0.05;

// A node passes only if it is shown to be off by less than this many thresholds.
inline constexpr double thresholds_to_rule_out = 3;

// How often one check is measured on one node, at most.
inline constexpr std::size_t max_measurements = 6;

struct PeerCriteria {
    Better better = Better::unknown;  // if unknown, a figure can be off in both directions
    double threshold = default_peer_threshold;
};

// What the peers show about sound nodes. All but `peers` are in the figure's unit.
struct PeerReference {
    Better better = Better::unknown;
    double centre = 0;
    double tolerance = 0;  // the threshold times the centre
    double spread = 0;     // the standard deviation of sound nodes
    double noise = 0;      // the estimate of that deviation on which a pass rests
    double peers = 1;      // the number of independent figures behind these
    double lead = 0;       // by how much the best quarter of the nodes is better than the centre

    // By how much the value is worse than the centre. It is negative for a better value.
    [[nodiscard]] double gap_of(double value) const;

    // Whether one measurement is beyond the tolerance and the limit. `share` is this figure's part
    // of the false alarms that a node may have.
    [[nodiscard]] bool is_off(double value, double share) const;

    // The largest gap that rules out a node which is three thresholds slow. It is negative if the
    // noise is large. `own_variance` is that of the node's figure, from its own measurements.
    [[nodiscard]] double largest_passing_gap(double own_variance = 0) const;
};

// The reference is valid while at most half of the values are faulty. The values of one node or
// pair vary together, so `sources` is the number of nodes or pairs that they come from. `own` are
// the values of the node to be judged. They help to find the outliers, and are then left out.
[[nodiscard]] PeerReference reference_of(std::vector<double> values, std::size_t sources,
                                         const PeerCriteria& criteria,
                                         const std::vector<double>& own = {});

// Ordered from the best to the worst.
enum class PeerFinding { sound, unclear, off };

// Judges the median of a node's measurements of one figure. `is_final` says that there will be no
// more. With `must_rule_out`, a median within the threshold is sound only if the noise is too small
// to hide a slow node.
[[nodiscard]] PeerFinding judge_figure(const std::vector<double>& measurements,
                                       const PeerReference& reference, double share, bool is_final,
                                       bool must_rule_out);

}  // namespace daisyflow
