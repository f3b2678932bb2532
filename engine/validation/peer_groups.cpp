#include "validation/peer_groups.h"

#include <algorithm>

#include "stats/sample_statistics.h"

namespace daisyflow {
namespace {

const Strings& nodes_of(const Plan& plan, const NodeFigure& figure) {
    return plan.shapes[plan.cases[figure.index].shape].nodes;
}

std::vector<Measurements> gather(const Plan& plan, const std::vector<const NodeFigure*>& figures) {
    std::vector<Measurements> members;
    std::map<std::pair<std::string, std::string>, std::size_t> places;
    for (const NodeFigure* figure : figures) {
        const Strings& nodes = nodes_of(plan, *figure);
        const std::size_t place =
            nodes.size() > 1
                ? members.size()
                : places.try_emplace({nodes.at(0), figure->part}, members.size()).first->second;
        if (place == members.size()) members.push_back({nodes});
        members[place].figures.push_back(figure);
        members[place].values.push_back(*figure->metric->value);
    }
    return members;
}

std::optional<PeerReference> reference_from(const std::vector<PeerRecord>& passes,
                                            const PeerCriteria& criteria) {
    if (passes.empty()) return std::nullopt;
    std::vector<double> values;
    std::set<std::string> sources;
    for (const PeerRecord& pass : passes) {
        values.push_back(pass.value);
        sources.insert(pass.nodes);
    }
    return reference_of(std::move(values), sources.size(), criteria);
}

}  // namespace

PeerGroup::PeerGroup(const Plan& plan, const std::vector<const NodeFigure*>& figures,
                     const PeerHistory& earlier)
    : criteria_(figures.front()->criteria),
      is_of_pairs_(nodes_of(plan, *figures.front()).size() > 1),
      members_(gather(plan, figures)) {
    const NodeFigure& first = *figures.front();
    for (const Measurements& member : members_) {
        const double value = median(member.values);
        for (const auto& node : member.nodes) {
            std::vector<double>& own = by_node_[node];
            if (!is_of_pairs_ || own.empty()) own.push_back(value);
            // A pair is as slow as its slower end, so a node is as fast as its best pair.
            if (is_of_pairs_ && PeerReference{criteria_.better, own[0]}.gap_of(value) < 0)
                own[0] = value;
        }
    }
    // A node of two cores is a virtual one, whose cores vary with what else its host does.
    const std::size_t fewest_parts = first.part.starts_with("core:") ? 3 : 2;
    for (const auto& [node, values] : by_node_) {
        if (earlier.failure_in(plan, node, first.kind.case_id) != nullptr)
            failed_last_time_.insert(node);
        if (values.size() >= fewest_parts)
            of_parts_[node] = reference_of(values, values.size(), criteria_);
    }
    if (by_node_.size() > nodes_of(plan, first).size()) {
        of_all_ = reference_without({});
        for (const auto& [node, values] : by_node_) {
            if (is_small() && !is_of_pairs_)
                of_others_[node] = reference_without({}, values).value();
        }
        if (!failed_last_time_.empty()) of_unfailed_ = reference_without(failed_last_time_);
    }
    of_earlier_ = reference_from(earlier.figures_like(plan, first.index, first.kind), criteria_);
}

bool PeerGroup::is_small() const {
    constexpr std::size_t most_nodes = 50;
    return by_node_.size() <= most_nodes;
}

std::vector<NamedReference> PeerGroup::references_for(const Measurements& member) const {
    using Of = NamedReference::Of;
    std::vector<NamedReference> references;
    // Nodes that failed last time do not clear each other.
    const bool has_failed = std::ranges::any_of(
        member.nodes, [&](const std::string& node) { return failed_last_time_.contains(node); });
    const auto others = of_others_.find(member.nodes[0]);
    const auto usual = others != of_others_.end() ? std::optional(others->second) : of_all_;
    if (const auto& peers = has_failed ? of_unfailed_ : usual)
        references.push_back({*peers, Of::peers});
    if (of_earlier_) references.push_back({*of_earlier_, Of::peer_history});
    if (const auto own = of_parts_.find(member.nodes[0]); own != of_parts_.end())
        references.push_back({own->second, Of::own_parts});
    return references;
}

PeerReference PeerGroup::best_reference() const {
    std::vector<double> best;
    best.reserve(by_node_.size());
    for (const auto& entry : by_node_) best.push_back(entry.second[0]);
    std::ranges::sort(best);
    if (criteria_.better == Better::higher) std::ranges::reverse(best);
    best.resize((best.size() + 3) / 4);
    return reference_of(best, best.size(), criteria_);
}

std::optional<PeerReference> PeerGroup::reference_without(const std::set<std::string>& nodes,
                                                          const std::vector<double>& own) const {
    std::vector<double> values;
    for (const auto& [node, parts] : by_node_) {
        if (!nodes.contains(node)) values.insert(values.end(), parts.begin(), parts.end());
    }
    if (values.empty()) return std::nullopt;
    const std::size_t count = by_node_.size() - nodes.size();
    return reference_of(std::move(values), is_of_pairs_ ? (count + 1) / 2 : count, criteria_, own);
}

}  // namespace daisyflow
