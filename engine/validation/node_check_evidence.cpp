#include "validation/node_check_evidence.h"

#include <algorithm>
#include <set>

#include "validation/comparable_figures.h"

namespace daisyflow {
namespace {

void add_worst_first(const std::map<std::string, const Evidence*>& unrefuted,
                     CheckEvidence& check_evidence) {
    std::vector<const Evidence*> worst_first;
    worst_first.reserve(unrefuted.size());
    for (const auto& entry : unrefuted) worst_first.push_back(entry.second);
    std::ranges::stable_sort(worst_first, std::greater(), &Evidence::severity);
    for (const Evidence* evidence : worst_first) {
        if (evidence->doubt.empty()) {
            if (check_evidence.faults.empty())
                check_evidence.is_behind_peer_history = evidence->is_behind_peer_history;
            check_evidence.faults.insert(check_evidence.faults.end(), evidence->faults.begin(),
                                         evidence->faults.end());
        } else {
            check_evidence.doubts.push_back(evidence->faults.front() + evidence->doubt);
        }
    }
}

void combine_cases(CheckEvidence& check_evidence,
                   const std::vector<CaseEvidence>& evidence_by_case) {
    std::set<std::string> sound;
    for (const std::size_t index : check_evidence.cases) {
        for (const auto& [subject, evidence] : evidence_by_case[index].evidence) {
            if (evidence.faults.empty()) sound.insert(subject);
        }
    }
    std::map<std::string, const Evidence*> unrefuted;
    for (const std::size_t index : check_evidence.cases) {
        const CaseEvidence& case_evidence = evidence_by_case[index];
        if (case_evidence.state == CaseEvidence::State::measured) {
            check_evidence.is_far_behind =
                case_evidence.is_far_behind &&
                (check_evidence.measured == 0 || check_evidence.is_far_behind);
            ++check_evidence.measured;
        }
        check_evidence.is_applicable = check_evidence.is_applicable &&
                                       case_evidence.state != CaseEvidence::State::not_applicable;
        check_evidence.has_conclusive_fault =
            check_evidence.has_conclusive_fault || case_evidence.has_conclusive_fault;
        for (const auto& [subject, evidence] : case_evidence.evidence) {
            if (evidence.faults.empty()) continue;
            if (!sound.contains(subject) ||
                (case_evidence.has_conclusive_fault && subject == "status")) {
                unrefuted[subject] = &evidence;
            } else if (evidence.doubt.empty()) {
                check_evidence.refuted.emplace_back(index, evidence.faults.front());
            }
        }
    }
    add_worst_first(unrefuted, check_evidence);
}

}  // namespace

EvidenceTable evidence_table_of(const Plan& plan,
                                const std::vector<CaseEvidence>& evidence_by_case) {
    EvidenceTable evidence_table;
    std::map<std::string, std::size_t> places;
    for (std::size_t i = 0; i < plan.cases.size(); ++i) {
        const auto [place, is_new] = places.try_emplace(check_of(plan.cases[i].id), places.size());
        if (is_new) {
            evidence_table.checks.push_back(place->first);
            evidence_table.by_check.emplace_back();
        }
        for (const auto& node : nodes_of(plan, i))
            evidence_table.by_check[place->second][node].cases.push_back(i);
    }
    for (auto& evidence_by_node : evidence_table.by_check) {
        for (auto& entry : evidence_by_node) combine_cases(entry.second, evidence_by_case);
    }
    return evidence_table;
}

std::string partner_in(const Plan& plan, std::size_t index, const std::string& node) {
    const Strings& nodes = nodes_of(plan, index);
    if (nodes.size() < 2) return "";
    return nodes[0] == node ? nodes[1] : nodes[0];
}

bool has_healthy_partner(const Plan& plan, const std::vector<CaseEvidence>& evidence_by_case,
                         const EvidenceByNode& evidence_by_node, const std::string& node) {
    return std::ranges::any_of(evidence_by_node.at(node).cases, [&](std::size_t index) {
        const std::string partner = partner_in(plan, index, node);
        return evidence_by_case[index].state == CaseEvidence::State::measured && !partner.empty() &&
               evidence_by_node.at(partner).is_cleared();
    });
}

}  // namespace daisyflow
