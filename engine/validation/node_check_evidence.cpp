#include "validation/node_check_evidence.h"

#include <algorithm>
#include <set>

#include "validation/comparable_figures.h"

namespace daisyflow {
namespace {

void add_worst_first(const std::map<std::string, const Evidence*>& unrefuted, CheckEvidence& own) {
    std::vector<const Evidence*> worst_first;
    worst_first.reserve(unrefuted.size());
    for (const auto& entry : unrefuted) worst_first.push_back(entry.second);
    std::ranges::stable_sort(worst_first, std::greater(), &Evidence::severity);
    for (const Evidence* evidence : worst_first) {
        if (evidence->doubt.empty()) {
            if (own.faults.empty()) own.is_behind_peer_history = evidence->is_behind_peer_history;
            own.faults.insert(own.faults.end(), evidence->faults.begin(), evidence->faults.end());
        } else {
            own.doubts.push_back(evidence->faults.front() + evidence->doubt);
        }
    }
}

void combine_cases(CheckEvidence& own) {
    std::set<std::string> sound;
    for (const NodeCase& one : own.cases) {
        for (const auto& [subject, evidence] : one.evidence->evidence) {
            if (evidence.faults.empty()) sound.insert(subject);
        }
    }
    std::map<std::string, const Evidence*> unrefuted;
    for (const NodeCase& one : own.cases) {
        const CaseEvidence& of_case = *one.evidence;
        if (one.is_measured()) {
            own.is_far_behind = of_case.is_far_behind && (own.measured == 0 || own.is_far_behind);
            ++own.measured;
        }
        if (of_case.state != CaseEvidence::State::not_applicable) own.is_applicable = true;
        if (of_case.has_conclusive_fault) own.has_conclusive_fault = true;
        own.why_unmeasured = of_case.reason.empty() ? "the run ended first" : of_case.reason;
        for (const auto& [subject, evidence] : of_case.evidence) {
            if (evidence.faults.empty()) continue;
            if (!sound.contains(subject) || (of_case.has_conclusive_fault && subject == "status")) {
                unrefuted[subject] = &evidence;
            } else if (evidence.doubt.empty()) {
                own.refuted.emplace_back(one.partner, evidence.faults.front());
            }
        }
    }
    add_worst_first(unrefuted, own);
}

void combine_nodes(EvidenceByNode& by_node, const std::map<std::string, std::string>& absent) {
    for (auto& entry : by_node) combine_cases(entry.second);
    for (auto& [node, own] : by_node) {
        own.is_absent = absent.contains(node);
        if (own.is_absent) own.why_unmeasured = absent.at(node);
        own.has_sound_partner = std::ranges::any_of(own.cases, [&](const NodeCase& one) {
            return one.is_measured() && !one.partner.empty() &&
                   by_node.at(one.partner).is_cleared();
        });
    }
}

}  // namespace

EvidenceTable evidence_table_of(const Plan& plan, const std::vector<CaseEvidence>& evidence_by_case,
                                const std::map<std::string, std::string>& absent) {
    EvidenceTable table;
    std::map<std::string, std::size_t> places;
    for (std::size_t i = 0; i < plan.cases.size(); ++i) {
        const auto [place, is_new] = places.try_emplace(check_of(plan.cases[i].id), places.size());
        if (is_new) table.emplace_back(place->first, EvidenceByNode());
        const Strings& nodes = nodes_of(plan, i);
        for (std::size_t k = 0; k < nodes.size(); ++k)
            table[place->second].second[nodes[k]].cases.push_back(
                {i, &evidence_by_case[i], nodes.size() == 2 ? nodes[1 - k] : ""});
    }
    for (auto& check : table) combine_nodes(check.second, absent);
    return table;
}

}  // namespace daisyflow
