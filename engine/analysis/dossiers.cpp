#include "analysis/dossiers.h"

#include <algorithm>
#include <set>

#include "analysis/node_figures.h"

namespace daisyflow {
namespace {

void weigh(Dossier& dossier, const std::vector<Trial>& trials) {
    std::set<std::string> sound;
    for (const std::size_t index : dossier.cases) {
        for (const auto& [subject, evidence] : trials[index].evidence) {
            if (evidence.faults.empty()) sound.insert(subject);
        }
    }
    std::map<std::string, const Evidence*> standing;
    for (const std::size_t index : dossier.cases) {
        const Trial& trial = trials[index];
        if (trial.course == Trial::Course::measured) {
            dossier.is_outdone = trial.is_outdone && (dossier.measured == 0 || dossier.is_outdone);
            ++dossier.measured;
        }
        dossier.is_applicable =
            dossier.is_applicable && trial.course != Trial::Course::not_applicable;
        dossier.is_damned = dossier.is_damned || trial.is_damning;
        for (const auto& [subject, evidence] : trial.evidence) {
            if (evidence.faults.empty()) continue;
            if (!sound.contains(subject) || (trial.is_damning && subject == "status")) {
                standing[subject] = &evidence;
            } else if (evidence.doubt.empty()) {
                dossier.refuted.emplace_back(index, evidence.faults.front());
            }
        }
    }
    std::vector<const Evidence*> worst_first;
    worst_first.reserve(standing.size());
    for (const auto& entry : standing) worst_first.push_back(entry.second);
    std::ranges::stable_sort(worst_first, std::greater(), &Evidence::severity);
    for (const Evidence* evidence : worst_first) {
        if (evidence->doubt.empty()) {
            dossier.faults.insert(dossier.faults.end(), evidence->faults.begin(),
                                  evidence->faults.end());
        } else {
            dossier.doubts.push_back(evidence->faults.front() + evidence->doubt);
        }
    }
}

}  // namespace

Dossiers dossiers_of(const Plan& plan, const std::vector<Trial>& trials) {
    Dossiers dossiers;
    std::map<std::string, std::size_t> places;
    for (std::size_t i = 0; i < plan.cases.size(); ++i) {
        const auto [place, fresh] = places.try_emplace(check_of(plan.cases[i].id), places.size());
        if (fresh) {
            dossiers.checks.push_back(place->first);
            dossiers.by_check.emplace_back();
        }
        for (const auto& node : plan.shapes[plan.cases[i].shape].nodes)
            dossiers.by_check[place->second][node].cases.push_back(i);
    }
    for (auto& of_check : dossiers.by_check) {
        for (auto& entry : of_check) weigh(entry.second, trials);
    }
    return dossiers;
}

std::string partner_in(const Plan& plan, std::size_t index, const std::string& node) {
    const Strings& nodes = plan.shapes[plan.cases[index].shape].nodes;
    if (nodes.size() < 2) return "";
    return nodes[0] == node ? nodes[1] : nodes[0];
}

bool has_sound_partner(const Plan& plan, const std::vector<Trial>& trials, const OfCheck& of_check,
                       const std::string& node) {
    return std::ranges::any_of(of_check.at(node).cases, [&](std::size_t index) {
        const std::string partner = partner_in(plan, index, node);
        return trials[index].course == Trial::Course::measured && !partner.empty() &&
               of_check.at(partner).is_cleared();
    });
}

}  // namespace daisyflow
