#include "analysis/peer_evidence.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "analysis/link_checks.h"
#include "analysis/node_figures.h"
#include "analysis/statistics.h"
#include "base/units.h"

namespace daisyflow {
namespace {

constexpr std::size_t least_peers = 3;
constexpr const char* of_peers = "its peers' median";

template <typename Item>
std::map<std::string, std::vector<const Item*>> by_kind(const std::vector<Item>& items) {
    std::map<std::string, std::vector<const Item*>> kinds;
    for (const Item& item : items) kinds[item.kind.joined()].push_back(&item);
    return kinds;
}

// One for each node and part: its best, since a pair is as slow as its slower end.
std::vector<double> values_of(const Plan& plan, const std::vector<const NodeFigure*>& figures) {
    std::map<std::pair<std::string, std::string>, double> best;
    for (const NodeFigure* figure : figures) {
        const double value = *figure->metric->value;
        for (const auto& node : plan.shapes[plan.cases[figure->index].shape].nodes) {
            double& known = best.try_emplace({node, figure->part}, value).first->second;
            if (figure->metric->better == Better::higher) known = std::max(known, value);
            if (figure->metric->better == Better::lower) known = std::min(known, value);
        }
    }
    std::vector<double> values;
    values.reserve(best.size());
    for (const auto& entry : best) values.push_back(entry.second);
    return values;
}

PeerCriteria criteria_of(const std::vector<const NodeFigure*>& figures) {
    PeerCriteria criteria = figures.front()->criteria;
    std::vector<double> noises;
    noises.reserve(figures.size());
    for (const NodeFigure* figure : figures) noises.push_back(figure->criteria.noise);
    criteria.noise = median(std::move(noises));
    return criteria;
}

bool is_of_a_pair(const Plan& plan, const NodeFigure& figure) {
    return plan.shapes[plan.cases[figure.index].shape].nodes.size() > 1;
}

// Each by itself where it can be: a whole batch of slow nodes would outvote the earlier ones.
Named<PeerReference> references_for(const Plan& plan, const std::vector<const NodeFigure*>& figures,
                                    Named<double> earlier) {
    PeerCriteria criteria = criteria_of(figures);
    std::vector<double> values = values_of(plan, figures);
    Named<PeerReference> references;
    if (values.size() >= least_peers)
        references.emplace_back(of_peers, reference_of(values, criteria));
    if (earlier.size() >= least_peers) {
        std::vector<double> before;
        for (const auto& entry : earlier) before.push_back(entry.second);
        references.emplace_back(of_earlier_passes, reference_of(before, criteria));
    }
    if (!references.empty()) return references;
    for (const NodeFigure* figure : figures) {
        const std::string own = pass_id(plan, figure->index, figure->part);
        std::erase_if(earlier, [&](const auto& entry) { return entry.first == own; });
    }
    for (const auto& entry : earlier) values.push_back(entry.second);
    // Of two, the worse is the suspect. A node of two cores is a virtual one, whose cores vary with
    // what else its host does.
    const NodeFigure& first = *figures.front();
    const bool are_twins = values.size() == 2 && criteria.better != Better::unknown &&
                           !is_of_a_pair(plan, first) && !first.part.starts_with("core:");
    if (are_twins) criteria.threshold *= 2;
    if (values.size() >= least_peers || are_twins)
        references.emplace_back(of_peers, reference_of(values, criteria));
    return references;
}

void mark_outdone_pairs(const Plan& plan, const std::vector<const NodeFigure*>& figures,
                        std::vector<Trial>& trials) {
    const PeerCriteria criteria = criteria_of(figures);
    if (!is_of_a_pair(plan, *figures.front()) || criteria.better == Better::unknown) return;
    std::vector<double> best = values_of(plan, figures);
    std::ranges::sort(best);
    if (criteria.better == Better::higher) std::ranges::reverse(best);
    best.resize((best.size() + 3) / 4);
    const PeerReference reference = reference_of(std::move(best), criteria);
    for (const NodeFigure* figure : figures) {
        if (reference.is_off(*figure->metric->value)) trials[figure->index].is_outdone = true;
    }
}

std::string label_of(const NodeFigure& figure) {
    const FigureKind& kind = figure.kind;
    const bool needs_key =
        (kind.source == "output" || kind.metric == "runtime") && kind.metric != kind.case_id;
    return needs_key ? kind.case_id + " " + kind.metric : kind.case_id;
}

std::string describe_gap(const NodeFigure& figure, const std::string& against, double centre) {
    const double value = *figure.metric->value;
    const std::string& unit = figure.metric->unit;
    const std::string share =
        centre > 0 && value >= 0 ? fmt::format("{:.0f}% of", 100 * value / centre) : "is far from";
    return fmt::format("{} {} {}{} ({} against {})", label_of(figure), share, against,
                       locate_part(figure.part), format_quantity(value, unit),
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

void add_evidence(const NodeFigure& figure, const Named<PeerReference>& references, Trial& trial) {
    if (references.empty()) {
        trial.not_tested.push_back(label_of(figure) + " against peers: there are too few");
        return;
    }
    const double value = *figure.metric->value;
    Evidence& evidence =
        trial.evidence[fmt::format("peers {} {}", figure.part, figure.kind.metric)];
    for (const auto& [against, reference] : references) {
        const double standing = standing_of(value, reference);
        trial.against_peers = std::min(trial.against_peers.value_or(standing), standing);
        if (reference.is_off(value) && evidence.faults.empty())
            evidence = {{describe_gap(figure, against, reference.centre)}, 1 - standing};
    }
    // No fault makes a node faster.
    const auto& [against, reference] = references.front();
    if (-reference.gap_of(value) > 2 * reference.tolerance && trial.warnings.empty())
        trial.warnings.push_back(describe_gap(figure, against, reference.centre) +
                                 ", so those may all be faulty");
}

// What each node has under each name; a second measurement replaces the first.
std::map<std::string, Strings> votes_of(const Report& report,
                                        const std::vector<const NodeTraits*>& all) {
    std::map<std::string, const Pairs*> latest;
    for (const NodeTraits* traits : all) latest[report.cases[traits->index].node] = &traits->values;
    std::map<std::string, Strings> votes;
    for (const auto& entry : latest) {
        for (const auto& [name, value] : *entry.second) votes[name].push_back(value);
    }
    return votes;
}

struct Consensus {
    std::optional<std::string> now;
    std::optional<std::string> earlier;
    bool is_divided = false;
    bool has_peers = false;
};

Consensus consensus_on(const std::string& name, const Strings& votes,
                       const std::vector<Pairs>& earlier) {
    Strings before;
    for (const Pairs& traits : earlier) {
        if (const std::string* value = lookup(traits, name)) before.push_back(*value);
    }
    const bool is_unanimous = std::ranges::count(votes, votes.front()) == std::ssize(votes);
    Consensus consensus{majority_of(votes), before.size() == 1 ? before[0] : majority_of(before)};
    consensus.is_divided = !consensus.now && !is_unanimous;
    consensus.has_peers = votes.size() > 1 || consensus.earlier;
    return consensus;
}

void add_evidence(const NodeTraits& traits, const std::map<std::string, Consensus>& consensus,
                  Trial& trial) {
    for (const auto& [name, value] : traits.values) {
        if (is_link_figure(name)) continue;
        const auto found = consensus.find(name);
        if (found == consensus.end() || !found->second.has_peers) {
            trial.not_tested.push_back((traits.change_with_upgrades ? "versions" : name) +
                                       " against peers: there are none");
            continue;
        }
        const auto& [now, earlier, is_divided, has_peers] = found->second;
        Strings& faults = trial.evidence["trait " + name].faults;
        if (now && *now != value) {
            faults = {fmt::format("{} is {}, where most of its peers have {}", name, value, *now)};
        } else if (earlier && *earlier != value) {
            (traits.change_with_upgrades ? trial.warnings : faults)
                .push_back(
                    fmt::format("{} is {}, where earlier passes had {}", name, value, *earlier));
        } else if (is_divided) {
            trial.warnings.push_back(
                fmt::format("{} is {}, and its peers do not agree on it", name, value));
        }
    }
}

template <typename Value>
const Value& or_none(const std::map<std::string, Value>& all, const std::string& kind) {
    static const Value none;
    const auto found = all.find(kind);
    return found == all.end() ? none : found->second;
}

}  // namespace

void hold_figures_against_peers(const Report& report, const EarlierPasses& earlier,
                                std::vector<Trial>& trials) {
    const std::vector<NodeFigure> all = figures_in(report);
    for (const auto& [kind, figures] : by_kind(all)) {
        const auto references =
            references_for(*report.plan, figures, or_none(earlier.figures, kind));
        for (const NodeFigure* figure : figures)
            add_evidence(*figure, references, trials[figure->index]);
        mark_outdone_pairs(*report.plan, figures, trials);
    }
}

void hold_traits_against_peers(const Report& report, const EarlierPasses& earlier,
                               std::vector<Trial>& trials) {
    const std::vector<NodeTraits> all = traits_in(report);
    for (const auto& [kind, of_kind] : by_kind(all)) {
        std::map<std::string, Consensus> consensus;
        for (const auto& [name, votes] : votes_of(report, of_kind))
            consensus[name] = consensus_on(name, votes, or_none(earlier.traits, kind));
        for (const NodeTraits* traits : of_kind)
            add_evidence(*traits, consensus, trials[traits->index]);
    }
}

}  // namespace daisyflow
