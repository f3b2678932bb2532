// What earlier validations say about nodes: the figures with which they passed, and the failures
// that no later pass has cleared.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "model/run_history.h"
#include "model/run_report.h"
#include "validation/comparable_figures.h"

namespace daisyflow {

// Whether the point has a figure or versions of a node that passed.
[[nodiscard]] bool is_a_pass(const History& history, const Series& series, const Point& point);

// Whether the history belongs to this partition, or has one of the plan's nodes.
[[nodiscard]] bool is_relevant_history(const History& history, const Plan& plan);

struct PeerRecord {
    std::string run;
    std::string nodes;  // one node, or a pair
    double value = 0;
    Pairs versions;
};

// A failure in a comparison with other nodes, in a check that the node has not passed since.
struct EarlierFailure {
    std::string run;
    std::string workflow;
    Strings reasons;

    // The reason for a node that is untested because this run cannot clear the failure.
    [[nodiscard]] std::string describe_unresolved() const;
};

using EarlierFailures = std::map<std::string, EarlierFailure>;  // by check

// Covers all partitions and workflows. An accepted run replaces the passes before it.
class PeerHistory {
public:
    PeerHistory() = default;
    explicit PeerHistory(const std::vector<History>& histories);

    // The first pass of each node and part, so that the reference does not follow a slow decline.
    // `index` is that of a case of this kind.
    [[nodiscard]] std::vector<PeerRecord> figures_like(const Plan& plan, std::size_t index,
                                                       const FigureKind& kind) const;

    // The latest pass of each node, because versions are upgraded.
    [[nodiscard]] std::vector<PeerRecord> versions_like(const Plan& plan, std::size_t index,
                                                        const FigureKind& kind) const;

    [[nodiscard]] const EarlierFailures& failures_of(const std::string& node) const;

    // The node's failure in this check, or null. A failed check that the plan lacks may have been
    // renamed, so it counts for every check.
    [[nodiscard]] const EarlierFailure* failure_in(const Plan& plan, const std::string& node,
                                                   const std::string& check) const;

    // By FigureKind::joined(), and then by nodes and part.
    using ByKind = std::map<std::string, std::map<std::string, PeerRecord>>;

private:
    ByKind figures_;
    ByKind versions_;
    std::map<std::string, EarlierFailures> failures_;  // by node
};

}  // namespace daisyflow
