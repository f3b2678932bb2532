// One node's figure against those of its peers, by a prediction limit of Student's t. Nothing here
// depends on the order of the values. docs/validation.md has the method and its error rates.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "base/named_values.h"
#include "model/metric_catalogue.h"

namespace daisyflow {

// The least share by which a figure must be off, where its benchmark has no `threshold`.
inline constexpr double default_peer_threshold = 0.05;

// A node passes only if it is shown to be off by less than this many thresholds.
inline constexpr double thresholds_to_rule_out = 3;

// Of one check on one node.
inline constexpr std::size_t max_measurements = 6;

struct PeerCriteria {
    Better better = Better::unknown;  // if so, either way is off
    double threshold = default_peer_threshold;
};

// The centre, the tolerance and the spread are in the figure's unit.
struct PeerReference {
    Better better = Better::unknown;
    double centre = 0;
    double tolerance = 0;  // the threshold
    double spread = 0;     // the standard deviation of sound nodes
    double peers = 1;      // how many independent figures that rests on

    // By how much it is worse than the centre; negative if it is better.
    [[nodiscard]] double gap_of(double value) const;

    // Whether one measurement is beyond the tolerance and the limit. `share` is this figure's part
    // of the false alarms that a node may have.
    [[nodiscard]] bool is_off(double value, double share) const;
};

// It holds while no more than half of the values are faulty. Those of one node or pair vary
// together, so `sources` says how many of those they come from. `own` are those among them
// of the node that is to be judged, which have a say only in what is an outlier.
[[nodiscard]] PeerReference reference_of(std::vector<double> values, std::size_t sources,
                                         const PeerCriteria& criteria,
                                         const std::vector<double>& own = {});

// The worst comes last.
enum class PeerFinding { sound, unclear, off };

// Of all of a node's measurements of one figure. `is_final` says that there will be no more.
[[nodiscard]] PeerFinding judge_figure(const std::vector<double>& measurements,
                                       const PeerReference& reference, double share, bool is_final);

// What more than half say, and at least two.
[[nodiscard]] std::optional<std::string> majority_of(Strings votes);

}  // namespace daisyflow
