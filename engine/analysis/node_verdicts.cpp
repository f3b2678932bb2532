#include "analysis/node_verdicts.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/hostlist.h"
#include "base/text.h"

namespace daisyflow {
namespace {

// Of one check: a slow node has as many as it has cores.
constexpr std::size_t most_lines = 4;

Strings shortened_list(Strings lines, const std::string& check) {
    if (lines.size() <= most_lines) return lines;
    const std::size_t rest = lines.size() - most_lines + 1;
    lines.resize(most_lines - 1);
    lines.push_back(fmt::format("and {} more in {}", rest, check));
    return lines;
}

class Judge {
public:
    Judge(const Plan& plan, const std::vector<Trial>& trials,
          const std::map<std::string, std::string>& absent)
        : plan_(plan), trials_(trials), absent_(absent) {}

    NodeVerdict verdict_on(const std::string& node, const Dossiers& dossiers) {
        NodeVerdict verdict{node};
        bool was_measured = false;
        Strings unfinished;
        for (std::size_t i = 0; i < dossiers.checks.size(); ++i) {
            const OfCheck& of_check = dossiers.by_check[i];
            const Mark& mark =
                verdict.marks.emplace_back(mark_of(node, dossiers.checks[i], of_check));
            was_measured = was_measured || of_check.at(node).measured > 0;
            add_all_new(verdict.warnings, mark.warnings);
            if (mark.fitness == Fitness::failed) add_all_new(verdict.reasons, mark.reasons);
            if (mark.fitness == Fitness::untested && of_check.at(node).is_applicable)
                add_all_new(unfinished, mark.reasons);
        }
        if (!verdict.reasons.empty()) {
            verdict.fitness = Fitness::failed;
            add_all_new(verdict.warnings, unfinished);
        } else if (unfinished.empty() && was_measured) {
            verdict.fitness = Fitness::passed;
        } else {
            verdict.reasons =
                unfinished.empty() ? Strings{"every check was skipped on it"} : unfinished;
        }
        return verdict;
    }

    // A line that holds for all that were tested names none of them.
    [[nodiscard]] Strings not_tested(std::size_t tested) const {
        Strings lines;
        for (const auto& [line, nodes] : gaps_)
            lines.push_back(nodes.size() >= tested
                                ? line
                                : fmt::format("{} (on {})", line, format_hostlist(nodes)));
        return lines;
    }

private:
    Mark mark_of(const std::string& node, const std::string& check, const OfCheck& of_check) {
        const Dossier& dossier = of_check.at(node);
        Mark mark;
        for (const std::size_t index : dossier.cases) take_in(trials_[index], node, check, mark);
        Strings once;
        const std::string how_often =
            dossier.measured == 2
                ? ", but only in one of two measurements"
                : fmt::format(", but not in all of {} measurements", dossier.measured);
        for (const auto& [index, fault] : dossier.refuted) {
            const std::string partner = partner_in(plan_, index, node);
            if (!partner.empty() && !of_check.at(partner).is_cleared()) continue;
            once.push_back(partner.empty() ? fault + how_often
                                           : fmt::format("{}, but only with {}", fault, partner));
        }
        add_all_new(mark.warnings, shortened_list(std::move(once), check));
        if (dossier.is_cleared()) {
            for (const std::size_t index : dossier.cases)
                add_all_new(mark.reasons, trials_[index].lacks);
            if (mark.reasons.empty()) mark.fitness = Fitness::passed;
        } else if (dossier.measured == 0) {
            mark.reasons = {why_unmeasured(node, dossier)};
        } else if (dossier.faults.empty()) {
            mark.reasons = shortened_list(dossier.doubts, check);
            if (trials_[dossier.cases.back()].course != Trial::Course::measured)
                mark.reasons.push_back("it could not be measured again: " +
                                       why_unmeasured(node, dossier));
        } else if (dossier.measured == 1 && !dossier.is_damned) {
            mark.reasons = {fmt::format("it is suspect, and could not be measured again: {}; {}",
                                        dossier.faults.front(), why_unmeasured(node, dossier))};
        } else {
            mark.fitness = Fitness::failed;
            // Each of an inventory's faults is a repair of its own.
            const bool is_inventory =
                plan_.benchmark_of(plan_.cases[dossier.cases[0]]).kernel == "inventory";
            mark.reasons = is_inventory ? dossier.faults : shortened_list(dossier.faults, check);
            for (auto& reason : mark.reasons) reason += company_of(node, of_check);
        }
        return mark;
    }

    void take_in(const Trial& trial, const std::string& node, const std::string& check,
                 Mark& mark) {
        add_all_new(mark.warnings, trial.warnings);
        if (trial.against_peers)
            mark.against_peers = std::max(mark.against_peers, trial.against_peers);
        if (trial.share_of_peak)
            mark.share_of_peak = std::max(mark.share_of_peak, trial.share_of_peak);
        if (trial.course == Trial::Course::not_applicable)
            note_gap(check + ": " + trial.reason, node);
        for (const auto& line : trial.not_tested) note_gap(line, node);
    }

    void note_gap(const std::string& line, const std::string& node) {
        const auto [place, fresh] = places_.try_emplace(line, gaps_.size());
        if (fresh) gaps_.emplace_back(line, Strings());
        Strings& nodes = gaps_[place->second].second;
        if (nodes.empty() || nodes.back() != node) nodes.push_back(node);
    }

    [[nodiscard]] std::string why_unmeasured(const std::string& node,
                                             const Dossier& dossier) const {
        if (const auto found = absent_.find(node); found != absent_.end()) return found->second;
        const std::string& reason = trials_[dossier.cases.back()].reason;
        return reason.empty() ? "the run ended first" : reason;
    }

    [[nodiscard]] std::string company_of(const std::string& node, const OfCheck& of_check) const {
        Strings partners;
        for (const std::size_t index : of_check.at(node).cases) {
            const std::string partner = partner_in(plan_, index, node);
            if (!partner.empty() && trials_[index].has_faults()) add_new(partners, partner);
        }
        if (partners.empty()) return "";
        return fmt::format(", with {}{}", join(partners, " and with "),
                           has_sound_partner(plan_, trials_, of_check, node)
                               ? ""
                               : "; no sound node was there to tell which end is at fault");
    }

    const Plan& plan_;
    const std::vector<Trial>& trials_;
    const std::map<std::string, std::string>& absent_;
    Named<Strings> gaps_;  // what was not tested, and on which nodes
    std::map<std::string, std::size_t> places_;
};

}  // namespace

NodeJudgement judge_nodes(const Plan& plan, const std::vector<Trial>& trials,
                          const Dossiers& dossiers,
                          const std::map<std::string, std::string>& absent) {
    Judge judge(plan, trials, absent);
    NodeJudgement judgement{dossiers.checks};
    std::size_t tested = 0;
    for (const ClusterNode& node : plan.targets.at(0).pinned) {
        judgement.nodes.push_back(judge.verdict_on(node.name, dossiers));
        tested += judgement.nodes.back().fitness == Fitness::untested ? 0 : 1;
    }
    std::ranges::stable_sort(judgement.nodes, {}, &NodeVerdict::fitness);
    judgement.not_tested = judge.not_tested(tested);
    return judgement;
}

}  // namespace daisyflow
