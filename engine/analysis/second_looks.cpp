#include "analysis/second_looks.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <tuple>

#include "base/hostlist.h"

namespace daisyflow {
namespace {

// Enough to find the sound ones among four nodes of which two fail.
constexpr std::size_t most_pairings = 4;

class Planner {
public:
    Planner(const Plan& plan, const std::vector<Trial>& trials,
            const std::map<std::string, std::string>& absent)
        : plan_(plan),
          trials_(trials),
          absent_(absent),
          reserved_(plan.validation->reserved.begin(), plan.validation->reserved.end()) {
        for (const ClusterNode& node : plan.targets.at(0).pinned)
            numbers_.emplace(node.name, static_cast<int>(numbers_.size()));
        for (std::size_t i = 0; i < plan.shapes.size(); ++i) shapes_.emplace(plan.shapes[i], i);
        for (const Case& one : plan.cases) ids_.insert(one.id);
    }

    void add_repeats(const std::string& check, const OfCheck& of_check) {
        for (const auto& [node, dossier] : of_check) {
            if (!absent_.contains(node) && needs_a_repeat(dossier))
                add_case(check, dossier.cases[0], {node});
        }
    }

    void add_pairs(const std::string& check, const OfCheck& of_check) {
        std::set<std::string> engaged;
        for (const auto& [node, dossier] : of_check) {
            if (engaged.contains(node) || !needs_a_pair(node, of_check)) continue;
            const std::string partner = partner_for(node, of_check, engaged);
            if (partner.empty()) continue;
            engaged.insert({node, partner});
            Strings nodes{node, partner};
            std::ranges::sort(nodes, is_earlier_node);
            add_case(check, dossier.cases[0], std::move(nodes));
        }
    }

    Resumption finish() && { return std::move(more_); }

private:
    [[nodiscard]] bool needs_a_repeat(const Dossier& dossier) const {
        // A node that has broken down at every try has been tried enough.
        const Trial& latest = trials_[dossier.cases.back()];
        if (latest.course != Trial::Course::measured) return false;
        if (!dossier.faults.empty()) return dossier.cases.size() == 1;
        return dossier.cases.size() < most_measurements &&
               (!dossier.doubts.empty() || latest.is_wanted_again);
    }

    [[nodiscard]] bool needs_a_pair(const std::string& node, const OfCheck& of_check) const {
        const Dossier& dossier = of_check.at(node);
        if (absent_.contains(node) || !dossier.is_applicable ||
            dossier.cases.size() >= most_pairings)
            return false;
        if (dossier.is_cleared())
            return dossier.is_outdone && !plan_.cases[dossier.cases.back()].repeats;
        // Without its build, no partner helps.
        if (dossier.measured == 0)
            return std::ranges::all_of(dossier.cases, [&](std::size_t index) {
                const std::string partner = partner_in(plan_, index, node);
                return partner.empty() || absent_.contains(partner);
            });
        return dossier.measured < 2 || dossier.faults.empty() ||
               !has_sound_partner(plan_, trials_, of_check, node);
    }

    // A sound one if there is any, and else one that it has not met. Failing both, its old one
    // serves for the second measurement. Near names tend to share a switch, as the first pairs did.
    [[nodiscard]] std::string partner_for(const std::string& node, const OfCheck& of_check,
                                          const std::set<std::string>& engaged) const {
        const Dossier& own = of_check.at(node);
        Strings met;
        for (const std::size_t index : own.cases) met.push_back(partner_in(plan_, index, node));
        std::optional<std::tuple<bool, bool, bool, bool, int, std::string>> best;
        for (const auto& [other, dossier] : of_check) {
            const bool is_old = contains(met, other);
            if (other == node || absent_.contains(other) || (is_old && own.measured >= 2) ||
                reserved_.contains(other) != reserved_.contains(node))
                continue;
            const bool is_spoken_for = !dossier.is_cleared() && engaged.contains(other);
            const std::tuple rank(is_old, !dossier.is_cleared(), dossier.is_outdone, is_spoken_for,
                                  std::abs(numbers_.at(other) - numbers_.at(node)), other);
            if (!best || rank < *best) best = rank;
        }
        return best ? std::get<std::string>(*best) : "";
    }

    void add_case(const std::string& check, std::size_t original, Strings nodes) {
        Case one = plan_.cases[original];
        Shape shape = plan_.shapes[one.shape];
        shape.nodes = std::move(nodes);
        const std::string id =
            check + "@" + pinned_place(plan_.targets[shape.target].name, shape.nodes);
        one.id = id;
        for (int number = 2; !ids_.insert(one.id).second; ++number)
            one.id = fmt::format("{}#{}", id, number);
        const auto [place, fresh] =
            shapes_.try_emplace(shape, plan_.shapes.size() + more_.new_shapes.size());
        if (fresh) more_.new_shapes.push_back(std::move(shape));
        one.shape = place->second;
        one.skip_reason.clear();
        one.repeats = original;
        more_.new_cases.push_back(std::move(one));
    }

    const Plan& plan_;
    const std::vector<Trial>& trials_;
    const std::map<std::string, std::string>& absent_;
    std::set<std::string> reserved_;
    std::map<std::string, int> numbers_;  // in the order of the names
    std::map<Shape, std::size_t> shapes_;
    std::set<std::string> ids_;
    Resumption more_{.confirms = true};
};

}  // namespace

Resumption second_looks(const Plan& plan, const std::vector<Trial>& trials,
                        const Dossiers& dossiers,
                        const std::map<std::string, std::string>& absent) {
    Planner planner(plan, trials, absent);
    for (std::size_t i = 0; i < dossiers.checks.size(); ++i) {
        const OfCheck& of_check = dossiers.by_check[i];
        if (of_check.empty()) continue;
        const Case& one = plan.cases[of_check.begin()->second.cases[0]];
        if (plan.benchmark_of(one).placement == Placement::pairs) {
            planner.add_pairs(dossiers.checks[i], of_check);
        } else {
            planner.add_repeats(dossiers.checks[i], of_check);
        }
    }
    return std::move(planner).finish();
}

}  // namespace daisyflow
