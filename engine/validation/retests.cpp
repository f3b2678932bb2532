#include "validation/retests.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <tuple>

#include "base/hostlist.h"

namespace daisyflow {
namespace {

// This is enough to find the sound ones among four nodes of which two fail.
constexpr std::size_t most_pairings = 4;

class RetestPlanner {
public:
    RetestPlanner(const Plan& plan, const std::vector<CaseEvidence>& evidence_by_case,
                  const std::map<std::string, std::string>& absent)
        : plan_(plan),
          evidence_by_case_(evidence_by_case),
          absent_(absent),
          reserved_(plan.validation->reserved.begin(), plan.validation->reserved.end()) {
        for (const ClusterNode& node : plan.targets.at(0).pinned)
            numbers_.emplace(node.name, static_cast<int>(numbers_.size()));
        for (std::size_t i = 0; i < plan.shapes.size(); ++i) shapes_.emplace(plan.shapes[i], i);
        for (const Case& one : plan.cases) ids_.insert(one.id);
    }

    void add_repeats(const std::string& check, const EvidenceByNode& evidence_by_node) {
        for (const auto& [node, check_evidence] : evidence_by_node) {
            if (!absent_.contains(node) && needs_a_repeat(check_evidence))
                add_case(check, check_evidence.cases[0], {node});
        }
    }

    void add_pairs(const std::string& check, const EvidenceByNode& evidence_by_node) {
        std::set<std::string> paired;
        for (const auto& [node, check_evidence] : evidence_by_node) {
            if (paired.contains(node) || !needs_a_pair(node, evidence_by_node)) continue;
            const std::string partner = partner_for(node, evidence_by_node, paired);
            if (partner.empty()) continue;
            paired.insert({node, partner});
            Strings nodes{node, partner};
            std::ranges::sort(nodes, is_earlier_node);
            add_case(check, check_evidence.cases[0], std::move(nodes));
        }
    }

    Round finish() && { return std::move(round_); }

private:
    [[nodiscard]] bool needs_a_repeat(const CheckEvidence& check_evidence) const {
        // A node whose latest case gave no result is not tried again.
        const CaseEvidence& latest = evidence_by_case_[check_evidence.cases.back()];
        if (latest.state != CaseEvidence::State::measured) return false;
        if (!check_evidence.faults.empty()) return check_evidence.cases.size() == 1;
        return check_evidence.cases.size() < max_measurements &&
               (!check_evidence.doubts.empty() || latest.is_retested_as_peer);
    }

    [[nodiscard]] bool needs_a_pair(const std::string& node,
                                    const EvidenceByNode& evidence_by_node) const {
        const CheckEvidence& check_evidence = evidence_by_node.at(node);
        if (absent_.contains(node) || !check_evidence.is_applicable ||
            check_evidence.cases.size() >= most_pairings)
            return false;
        if (check_evidence.is_cleared())
            return check_evidence.is_far_behind &&
                   !plan_.cases[check_evidence.cases.back()].repeats;
        // A new partner helps only if the old one was unavailable, and not if the build failed.
        if (check_evidence.measured == 0)
            return std::ranges::all_of(check_evidence.cases, [&](std::size_t index) {
                const std::string partner = partner_in(plan_, index, node);
                return partner.empty() || absent_.contains(partner);
            });
        return check_evidence.measured < 2 || check_evidence.faults.empty() ||
               !has_healthy_partner(plan_, evidence_by_case_, evidence_by_node, node);
    }

    // Prefers a new partner to an earlier one, and a sound node to a suspect one. An earlier
    // partner serves only for the second measurement. Nodes with close names tend to share a
    // switch, so the closest comes first.
    [[nodiscard]] std::string partner_for(const std::string& node,
                                          const EvidenceByNode& evidence_by_node,
                                          const std::set<std::string>& paired) const {
        const CheckEvidence& own = evidence_by_node.at(node);
        Strings met;
        for (const std::size_t index : own.cases) met.push_back(partner_in(plan_, index, node));
        std::optional<std::tuple<bool, bool, bool, bool, int, std::string>> best;
        for (const auto& [other, check_evidence] : evidence_by_node) {
            const bool is_old = contains(met, other);
            if (other == node || absent_.contains(other) || (is_old && own.measured >= 2) ||
                reserved_.contains(other) != reserved_.contains(node))
                continue;
            const bool is_taken = !check_evidence.is_cleared() && paired.contains(other);
            const std::tuple rank(is_old, !check_evidence.is_cleared(),
                                  check_evidence.is_far_behind, is_taken,
                                  std::abs(numbers_.at(other) - numbers_.at(node)), other);
            if (!best || rank < *best) best = rank;
        }
        return best ? std::get<std::string>(*best) : "";
    }

    void add_case(const std::string& check, std::size_t original, Strings nodes) {
        Case one = plan_.cases[original];
        ResourceGroup shape = plan_.shapes[one.shape];
        shape.nodes = std::move(nodes);
        const std::string id =
            check + "@" + pinned_place(plan_.targets[shape.target].name, shape.nodes);
        one.id = id;
        for (int number = 2; !ids_.insert(one.id).second; ++number)
            one.id = fmt::format("{}#{}", id, number);
        const auto [place, is_new] =
            shapes_.try_emplace(shape, plan_.shapes.size() + round_.new_shapes.size());
        if (is_new) round_.new_shapes.push_back(std::move(shape));
        one.shape = place->second;
        one.skip_reason.clear();
        one.repeats = original;
        round_.new_cases.push_back(std::move(one));
    }

    const Plan& plan_;
    const std::vector<CaseEvidence>& evidence_by_case_;
    const std::map<std::string, std::string>& absent_;
    std::set<std::string> reserved_;
    std::map<std::string, int> numbers_;  // in the order of the names
    std::map<ResourceGroup, std::size_t> shapes_;
    std::set<std::string> ids_;
    Round round_{.confirms = true};
};

}  // namespace

Round plan_retests(const Plan& plan, const std::vector<CaseEvidence>& evidence_by_case,
                   const EvidenceTable& evidence_table,
                   const std::map<std::string, std::string>& absent) {
    RetestPlanner planner(plan, evidence_by_case, absent);
    for (std::size_t i = 0; i < evidence_table.checks.size(); ++i) {
        const EvidenceByNode& evidence_by_node = evidence_table.by_check[i];
        if (evidence_by_node.empty()) continue;
        const Case& one = plan.cases[evidence_by_node.begin()->second.cases[0]];
        if (plan.benchmark_of(one).placement == Placement::pairs) {
            planner.add_pairs(evidence_table.checks[i], evidence_by_node);
        } else {
            planner.add_repeats(evidence_table.checks[i], evidence_by_node);
        }
    }
    return std::move(planner).finish();
}

}  // namespace daisyflow
