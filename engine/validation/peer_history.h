// What earlier validations say of nodes: their passes, and the failures that are not yet mended.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "model/run_history.h"
#include "model/run_report.h"
#include "validation/comparable_figures.h"

namespace daisyflow {

// Whether the history is of this partition, or has one of the plan's nodes.
[[nodiscard]] bool is_relevant_history(const History& history, const Plan& plan);

struct PeerRecord {
    std::string run;
    std::string nodes;  // one, or a pair
    double value = 0;
    Pairs traits;
};

// Against other nodes, in a check that the node has not passed since.
struct EarlierFailure {
    std::string run;
    std::string workflow;
    Strings reasons;
};

using EarlierFailures = std::map<std::string, EarlierFailure>;  // by check

// Since the last run that was accepted, in whichever partition and workflow.
class PeerHistory {
public:
    PeerHistory() = default;
    explicit PeerHistory(const std::vector<History>& histories);

    // The first of each node and part, so that they do not follow a slow decline. `index` is a case
    // of that kind.
    [[nodiscard]] std::vector<PeerRecord> figures_like(const Plan& plan, std::size_t index,
                                                       const FigureKind& kind) const;

    // The latest of each node, since versions are upgraded.
    [[nodiscard]] std::vector<PeerRecord> versions_like(const Plan& plan, std::size_t index,
                                                        const FigureKind& kind) const;

    [[nodiscard]] const EarlierFailures& failures_of(const std::string& node) const;

    // Whether the node's last word in this check is a failure. A failed check that the plan lacks
    // may have been renamed, so it counts for all.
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
