// Groups the figures of one kind by node, and builds the references that each is compared with.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "validation/peer_history.h"

namespace daisyflow {

// All measurements of one figure on one part of one node, or the single measurement of a pair.
struct Measurements {
    Strings nodes;
    std::vector<const NodeFigure*> figures;
    std::vector<double> values;
};

struct NamedReference : PeerReference {
    enum class Of { peers, peer_history, own_parts };
    Of of = Of::peers;
};

class PeerGroup {
public:
    PeerGroup(const Plan& plan, const std::vector<const NodeFigure*>& figures,
              const PeerHistory& earlier);

    [[nodiscard]] const std::vector<Measurements>& members() const { return members_; }

    // Whether measuring all nodes again would improve the reference noticeably. It does in a small
    // group, and where the figures are too noisy to pass every node within the threshold.
    [[nodiscard]] bool gains_from_retests() const;

    // The references are kept apart, because a whole batch of slow nodes would outvote the earlier
    // passes. They come in the order of NamedReference::Of.
    [[nodiscard]] std::vector<NamedReference> references_for(const Measurements& member) const;

    // The reference of the best quarter of the nodes.
    [[nodiscard]] PeerReference best_reference() const;

private:
    [[nodiscard]] std::vector<double> node_values_best_first() const;
    [[nodiscard]] std::optional<PeerReference> reference_without(
        const std::set<std::string>& nodes, const std::vector<double>& own = {}) const;

    PeerCriteria criteria_;
    bool is_of_pairs_;
    std::vector<Measurements> members_;
    std::map<std::string, std::vector<double>> by_node_;  // a value for each part
    std::set<std::string> failed_last_time_;
    std::optional<PeerReference> of_all_;
    std::optional<PeerReference> of_unfailed_;  // without the nodes in failed_last_time_
    std::optional<PeerReference> of_earlier_;
    std::optional<double> best_quartile_;             // more than a quarter of the nodes reach it
    std::map<std::string, PeerReference> of_others_;  // by node, in a small group
    std::map<std::string, PeerReference> of_parts_;   // by node
};

}  // namespace daisyflow
