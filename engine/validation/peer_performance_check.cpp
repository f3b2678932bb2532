// Compares each node's figures with those of its peers.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/units.h"
#include "stats/sample_statistics.h"
#include "validation/evidence_checks.h"
#include "validation/peer_groups.h"

namespace daisyflow {
namespace {

using Of = NamedReference::Of;

// Divides a node's chance of a false alarm among its checks, and then among each check's figures
// (the Bonferroni correction). Gives the share of one figure of each case.
std::vector<double> false_alarm_shares(const Plan& plan, const std::vector<NodeFigure>& figures) {
    std::vector<std::size_t> counts(plan.cases.size());
    std::map<std::string, std::map<std::string, std::size_t>> most;  // by node and check
    for (const NodeFigure& figure : figures) {
        if (measures_only_startup(figure)) continue;
        const std::size_t count = ++counts[figure.index];
        for (const auto& node : nodes_of(plan, figure.index))
            most[node][figure.kind.case_id] = std::max(most[node][figure.kind.case_id], count);
    }
    std::vector<double> shares(plan.cases.size(), 1);
    for (const NodeFigure& figure : figures) {
        const auto& checks = most[nodes_of(plan, figure.index)[0]];
        if (const auto own = checks.find(figure.kind.case_id); own != checks.end())
            shares[figure.index] = 1 / static_cast<double>(checks.size() * own->second);
    }
    return shares;
}

std::string describe_gap(const NodeFigure& figure, double value, const NamedReference& reference) {
    const double centre = reference.centre;
    const std::string& unit = figure.metric->unit;
    const std::string share =
        centre > 0 && value >= 0 ? fmt::format("{:.0f}% of", 100 * value / centre) : "is far from";
    return fmt::format(
        "{} {} {}{} ({} against {})", label_of(figure), share,
        reference.of == Of::peer_history ? "the median of earlier passes" : "its peers' median",
        describe_part_location(figure.part), format_quantity(value, unit),
        format_quantity(centre, unit));
}

// It is 1 at the centre and less for a worse value: 0.5 for half the rate, or twice the time.
double relative_performance(double value, const PeerReference& reference) {
    const double gap = reference.gap_of(value);
    const double scale = reference.better == Better::lower && value > 0 && reference.centre > 0
                             ? value
                             : std::abs(reference.centre);
    if (scale == 0) return gap > 0 ? 0 : 1;
    return std::max(0.0, 1 - gap / scale);
}

Evidence fault_of(const NodeFigure& figure, double value, const NamedReference& reference) {
    return {.faults = {describe_gap(figure, value, reference)},
            .severity = 1 - relative_performance(value, reference),
            .is_behind_peer_history = reference.of == Of::peer_history};
}

PeerFinding finding_on(const Measurements& member, const NamedReference& reference, double share,
                       bool is_first_reference) {
    if (std::ranges::any_of(member.figures,
                            [](const auto* one) { return measures_only_startup(*one); }))
        return PeerFinding::sound;
    const bool is_final = member.nodes.size() > 1 || member.values.size() >= max_measurements;
    // An incidental runtime and the node's other parts can fail it, but are not needed to pass it.
    const bool is_optional = member.figures[0]->is_incidental_runtime ||
                             (reference.of == Of::own_parts && !is_first_reference);
    const bool must_rule_out = is_first_reference && !is_optional && reference.of != Of::own_parts;
    const PeerFinding finding =
        judge_figure(member.values, reference, share, is_final, must_rule_out);
    return finding == PeerFinding::unclear && is_final && is_optional ? PeerFinding::sound
                                                                      : finding;
}

std::string why_unclear(const NamedReference& reference, double value, const std::string& run) {
    const double gap = reference.gap_of(value);
    if (reference.lead > 0 && gap + reference.lead > thresholds_to_rule_out * reference.tolerance)
        return fmt::format(
            "; more than a quarter of the nodes are much better, so this one may be slow. If the "
            "nodes are meant to differ, run `daisyflow accept {}`",
            run);
    if (gap <= reference.tolerance)
        return "; the figure varies too much to rule out a slow node, so give the check more "
               "'measurements' or a higher 'threshold'";
    return "; these peers neither show a fault nor rule one out, so validate it with more nodes, "
           "or give the check a higher 'threshold'";
}

// The evidence from all of the member's measurements together. It has no fault if it is sound.
Evidence evidence_on(const Measurements& member, const std::vector<NamedReference>& references,
                     double share, const std::string& run) {
    const double value = median(member.values);
    Evidence evidence;
    PeerFinding worst = PeerFinding::sound;
    for (const NamedReference& reference : references) {
        PeerFinding finding = finding_on(member, reference, share, &reference == references.data());
        // One bad measurement leads to a retest, and fails the node if the retest gives no figure.
        if (finding == PeerFinding::unclear && member.values.size() == 1 &&
            reference.is_off(value, share))
            finding = PeerFinding::off;
        if (finding <= worst) continue;
        worst = finding;
        evidence = fault_of(*member.figures[0], value, reference);
        if (finding == PeerFinding::unclear) evidence.doubt = why_unclear(reference, value, run);
    }
    return evidence;
}

// No fault makes a node faster, but a command that exits early without an error looks fast.
void note_if_far_ahead(const Measurements& member, const NamedReference& reference, double share,
                       CaseEvidence& case_evidence) {
    constexpr double least_credible_share = 0.1;
    const NodeFigure& figure = *member.figures[0];
    const double value = median(member.values);
    if (figure.metric->key == "runtime" &&
        std::max(value, longest_process_start) < least_credible_share * reference.centre) {
        add_new(case_evidence.missing_evidence,
                describe_gap(figure, value, reference) +
                    ", so the command may have done no work; look at its log");
    } else if (reference.better != Better::unknown && !measures_only_startup(figure) &&
               reference.is_off(2 * reference.centre - value, share) &&
               -reference.gap_of(value) > 2 * reference.tolerance &&
               case_evidence.warnings.empty()) {
        case_evidence.warnings.push_back(describe_gap(figure, value, reference) +
                                         ", so those may all be faulty");
    }
}

// Records the `overall` evidence in each case that measured the member.
void add_evidence(const Measurements& member, const std::vector<NamedReference>& references,
                  double share, const Evidence& overall,
                  std::vector<CaseEvidence>& evidence_by_case) {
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
            const double performance = relative_performance(value, reference);
            case_evidence.against_peers =
                std::min(case_evidence.against_peers.value_or(performance), performance);
            // A single bad measurement on a sound node becomes a warning.
            if (evidence.faults.empty() && reference.is_off(value, share))
                evidence = fault_of(*figure, value, reference);
        }
        has_a_sound_one = has_a_sound_one || evidence.faults.empty();
    }
    CaseEvidence& latest = evidence_by_case[member.figures.back()->index];
    if (overall.faults.empty() && !has_a_sound_one) latest.evidence[subject] = overall;
    note_if_far_ahead(member, references.front(), share, latest);
}

void mark_pairs_far_behind(const PeerGroup& group, std::vector<CaseEvidence>& evidence_by_case) {
    const PeerReference best = group.best_reference();
    for (const Measurements& pair : group.members()) {
        if (best.better != Better::unknown && !measures_only_startup(*pair.figures[0]) &&
            best.is_off(pair.values[0], 1))
            evidence_by_case[pair.figures[0]->index].is_far_behind = true;
    }
}

void compare_group(const PeerGroup& group, const std::vector<double>& shares,
                   const std::string& run, std::vector<CaseEvidence>& evidence_by_case,
                   ComparedFigures& compared) {
    // The most measurements of any node that is still in doubt after a retest.
    std::size_t measured = 0;
    for (const Measurements& member : group.members()) {
        const std::vector<NamedReference> references = group.references_for(member);
        if (references.empty()) continue;
        if (references.front().of != Of::own_parts)
            compared.insert(member.figures.begin(), member.figures.end());
        const std::size_t count = member.values.size();
        const double share = shares[member.figures[0]->index];
        const Evidence overall = evidence_on(member, references, share, run);
        add_evidence(member, references, share, overall, evidence_by_case);
        if (!overall.doubt.empty() && count > 1 && count < max_measurements)
            measured = std::max(measured, count);
    }
    if (group.members()[0].nodes.size() > 1) return mark_pairs_far_behind(group, evidence_by_case);
    if (!group.gains_from_retests()) return;
    for (const Measurements& member : group.members()) {
        if (member.values.size() <= measured)
            evidence_by_case[member.figures.back()->index].is_retested_as_peer = true;
    }
}

}  // namespace

ComparedFigures compare_figures_with_peers(const Plan& plan, const std::vector<NodeFigure>& figures,
                                           const PeerHistory& earlier,
                                           std::vector<CaseEvidence>& evidence_by_case) {
    const std::vector<double> shares = false_alarm_shares(plan, figures);
    ComparedFigures compared;
    for (auto& entry : by_kind(figures)) {
        // A node that did no work fails for that reason, and is not used as a peer.
        std::erase_if(entry.second, [](const NodeFigure* figure) {
            return shows_no_work(figure->metric->better, *figure->metric->value,
                                 figure->metric->unit);
        });
        if (!entry.second.empty())
            compare_group(PeerGroup(plan, entry.second, earlier), shares, plan.run,
                          evidence_by_case, compared);
    }
    return compared;
}

}  // namespace daisyflow
