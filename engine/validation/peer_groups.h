// The figures of one kind by node, and the references that each is held against.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "validation/peer_history.h"

namespace daisyflow {

// All measurements of one figure on one part of one node, or the one of a pair.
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

    // Whether each node's figure moves the reference. In a larger group it hardly does.
    [[nodiscard]] bool is_small() const;

    // Each stands by itself: a whole batch of slow nodes would outvote the earlier passes.
    [[nodiscard]] std::vector<NamedReference> references_for(const Measurements& member) const;

    // Of the best quarter of the nodes.
    [[nodiscard]] PeerReference best_reference() const;

private:
    [[nodiscard]] std::optional<PeerReference> reference_without(
        const std::set<std::string>& nodes, const std::vector<double>& own = {}) const;

    PeerCriteria criteria_;
    bool is_of_pairs_;
    std::vector<Measurements> members_;
    std::map<std::string, std::vector<double>> by_node_;  // a value for each part
    std::set<std::string> failed_last_time_;
    std::optional<PeerReference> of_all_;
    std::optional<PeerReference> of_unfailed_;
    std::optional<PeerReference> of_earlier_;
    std::map<std::string, PeerReference> of_others_;  // by node, in a small group
    std::map<std::string, PeerReference> of_parts_;   // by node
};

}  // namespace daisyflow
