#include "validation/peer_performance_check.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/units.h"
#include "stats/sample_statistics.h"
#include "validation/peer_groups.h"

namespace daisyflow {
namespace {

using Of = NamedReference::Of;

// A node's false alarms are shared out among its checks, and then among each one's figures
// (Bonferroni).
class Shares {
public:
    Shares(const Plan& plan, const std::vector<NodeFigure>& figures) {
        std::vector<std::size_t> counts(plan.cases.size());
        for (const NodeFigure& figure : figures)
            counts[figure.index] += measures_only_startup(figure) ? 0 : 1;
        for (std::size_t i = 0; i < counts.size(); ++i) {
            if (counts[i] == 0) continue;
            for (const auto& node : plan.shapes[plan.cases[i].shape].nodes) {
                std::size_t& known = counts_[node][check_of(plan.cases[i].id)];
                known = std::max(known, counts[i]);
            }
        }
    }

    [[nodiscard]] double of(const Measurements& member) const {
        const auto checks = counts_.find(member.nodes[0]);
        if (checks == counts_.end()) return 1;
        const auto own = checks->second.find(member.figures[0]->kind.case_id);
        if (own == checks->second.end()) return 1;
        return 1 / static_cast<double>(checks->second.size() * own->second);
    }

private:
    std::map<std::string, std::map<std::string, std::size_t>> counts_;  // by node and check
};

std::string describe_gap(const NodeFigure& figure, double value, const NamedReference& reference) {
    const double centre = reference.centre;
    const std::string& unit = figure.metric->unit;
    const std::string share =
        centre > 0 && value >= 0 ? fmt::format("{:.0f}% of", 100 * value / centre) : "is far from";
    return fmt::format("{} {} {}{} ({} against {})", label_of(figure), share,
                       reference.of == Of::peer_history ? peer_history_label : "its peers' median",
                       describe_part_location(figure.part), format_quantity(value, unit),
                       format_quantity(centre, unit));
}

// 1 at the centre, and less if it is worse: 0.5 for half the rate, or twice the time.
double standing_of(double value, const PeerReference& reference) {
    const double gap = reference.gap_of(value);
    const double scale = reference.better == Better::lower && value > 0 && reference.centre > 0
                             ? value
                             : std::abs(reference.centre);
    if (scale == 0) return gap > 0 ? 0 : 1;
    return std::max(0.0, 1 - gap / scale);
}

Evidence fault_of(const NodeFigure& figure, double value, const NamedReference& reference) {
    return {{describe_gap(figure, value, reference)}, 1 - standing_of(value, reference)};
}

PeerFinding finding_on(const Measurements& member, const NamedReference& reference, double share,
                       bool is_the_only_reference) {
    if (std::ranges::any_of(member.figures,
                            [](const auto* one) { return measures_only_startup(*one); }))
        return PeerFinding::sound;
    const bool is_final = member.nodes.size() > 1 || member.values.size() >= max_measurements;
    const PeerFinding finding = judge_figure(member.values, reference, share, is_final);
    // These two can fail a node, but it need not be shown sound by them.
    const bool is_optional = member.figures[0]->is_incidental_runtime ||
                             (reference.of == Of::own_parts && !is_the_only_reference);
    return finding == PeerFinding::unclear && is_final && is_optional ? PeerFinding::sound
                                                                      : finding;
}

// What stands against the member after all its measurements; no fault if it is sound.
Evidence evidence_on(const Measurements& member, const std::vector<NamedReference>& references,
                     double share) {
    const double value = median(member.values);
    Evidence evidence;
    PeerFinding worst = PeerFinding::sound;
    for (const NamedReference& reference : references) {
        PeerFinding finding = finding_on(member, reference, share, references.size() == 1);
        // No node fails on one measurement, and this one stands if the next brings no figure.
        if (finding == PeerFinding::unclear && member.values.size() == 1 &&
            reference.is_off(value, share))
            finding = PeerFinding::off;
        if (finding <= worst) continue;
        worst = finding;
        evidence = fault_of(*member.figures[0], value, reference);
        if (finding == PeerFinding::unclear)
            evidence.doubt =
                "; among these peers that is neither shown to be a fault nor ruled out as one, so "
                "validate it with more nodes, or give the check a higher 'threshold'";
    }
    return evidence;
}

// Returns whether it is in doubt.
bool add_evidence(const Measurements& member, const std::vector<NamedReference>& references,
                  double share, std::vector<CaseEvidence>& evidence_by_case) {
    const Evidence overall = evidence_on(member, references, share);
    const std::string subject =
        fmt::format("peers {} {}", member.figures[0]->part, member.figures[0]->kind.metric);
    bool has_a_sound_one = false;
    for (const NodeFigure* figure : member.figures) {
        CaseEvidence& case_evidence = evidence_by_case[figure->index];
        Evidence& evidence = case_evidence.evidence[subject] = overall;
        if (measures_only_startup(*figure)) {
            has_a_sound_one = true;
            continue;
        }
        const double value = *figure->metric->value;
        for (const NamedReference& reference : references) {
            const double standing = standing_of(value, reference);
            case_evidence.against_peers =
                std::min(case_evidence.against_peers.value_or(standing), standing);
            // One measurement that is off, on a node that is sound, becomes a warning.
            if (evidence.faults.empty() && reference.is_off(value, share))
                evidence = fault_of(*figure, value, reference);
        }
        has_a_sound_one = has_a_sound_one || evidence.faults.empty();
        // No fault makes a node faster.
        const NamedReference& first = references.front();
        if (first.better != Better::unknown && first.is_off(2 * first.centre - value, share) &&
            -first.gap_of(value) > 2 * first.tolerance && case_evidence.warnings.empty())
            case_evidence.warnings.push_back(describe_gap(*figure, value, first) +
                                             ", so those may all be faulty");
    }
    if (overall.faults.empty() && !has_a_sound_one)
        evidence_by_case[member.figures.back()->index].evidence[subject] = overall;
    return !overall.doubt.empty();
}

void mark_pairs_far_behind(const PeerGroup& group, std::vector<CaseEvidence>& evidence_by_case) {
    const PeerReference best = group.best_reference();
    for (const Measurements& pair : group.members()) {
        if (best.better != Better::unknown && !measures_only_startup(*pair.figures[0]) &&
            best.is_off(pair.values[0], 1))
            evidence_by_case[pair.figures[0]->index].is_far_behind = true;
    }
}

void hold_group(const PeerGroup& group, const Shares& shares,
                std::vector<CaseEvidence>& evidence_by_case, ComparedFigures& compared) {
    // How often a node has been measured that is still in doubt after a repeat.
    std::size_t measured = 0;
    for (const Measurements& member : group.members()) {
        const std::vector<NamedReference> references = group.references_for(member);
        if (references.empty()) continue;
        if (references.front().of != Of::own_parts)
            compared.insert(member.figures.begin(), member.figures.end());
        const std::size_t count = member.values.size();
        if (add_evidence(member, references, shares.of(member), evidence_by_case) && count > 1 &&
            count < max_measurements)
            measured = std::max(measured, count);
    }
    if (group.members()[0].nodes.size() > 1) return mark_pairs_far_behind(group, evidence_by_case);
    if (!group.is_small()) return;
    for (const Measurements& member : group.members()) {
        if (member.values.size() <= measured)
            evidence_by_case[member.figures.back()->index].is_retested_as_peer = true;
    }
}

}  // namespace

ComparedFigures compare_figures_with_peers(const Plan& plan, const std::vector<NodeFigure>& figures,
                                           const PeerHistory& earlier,
                                           std::vector<CaseEvidence>& evidence_by_case) {
    const Shares shares(plan, figures);
    ComparedFigures compared;
    for (auto& entry : by_kind(figures)) {
        // A node that did no work fails for that, and is no peer.
        std::erase_if(entry.second, [](const NodeFigure* figure) {
            return shows_no_work(figure->metric->better, *figure->metric->value,
                                 figure->metric->unit);
        });
        if (!entry.second.empty())
            hold_group(PeerGroup(plan, entry.second, earlier), shares, evidence_by_case, compared);
    }
    return compared;
}

}  // namespace daisyflow
