#include "analysis/trait_evidence.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/link_checks.h"
#include "analysis/passes.h"
#include "analysis/required_evidence.h"

namespace daisyflow {
namespace {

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
                       const std::vector<EarlierPass>& earlier) {
    Strings before;
    for (const EarlierPass& pass : earlier) {
        if (const std::string* value = lookup(pass.traits, name)) before.push_back(*value);
    }
    const bool is_unanimous = std::ranges::count(votes, votes.front()) == std::ssize(votes);
    Consensus consensus{majority_of(votes), before.size() == 1 ? before[0] : majority_of(before)};
    consensus.is_divided = !consensus.now && !is_unanimous;
    consensus.has_peers = votes.size() > 1 || consensus.earlier;
    return consensus;
}

bool has_failed_for(const EarlierFailure* failure, const std::string& name) {
    const auto names_it = [&](const std::string& reason) {
        return reason.starts_with(name + " is ");
    };
    return failure != nullptr && std::ranges::any_of(failure->reasons, names_it);
}

void add_evidence(const NodeTraits& traits, const std::map<std::string, Consensus>& consensus,
                  const EarlierFailure* failure, Trial& trial) {
    for (const auto& [name, value] : traits.values) {
        if (is_link_figure(name)) continue;
        const bool has_failed = has_failed_for(failure, name);
        const auto found = consensus.find(name);
        if (found == consensus.end() || !found->second.has_peers) {
            trial.not_tested.push_back((traits.change_with_upgrades ? "versions" : name) +
                                       " against peers: there are none");
            if (has_failed) add_new(trial.lacks, describe_unmended(*failure));
            continue;
        }
        const auto& [now, earlier, is_divided, has_peers] = found->second;
        Strings& faults = trial.evidence["trait " + name].faults;
        if (now && *now != value) {
            faults = {fmt::format("{} is {}, where most of its peers have {}", name, value, *now)};
        } else if (earlier && *earlier != value) {
            (traits.change_with_upgrades && (now || !has_failed) ? trial.warnings : faults)
                .push_back(
                    fmt::format("{} is {}, where earlier passes had {}", name, value, *earlier));
        } else if (is_divided) {
            trial.warnings.push_back(
                fmt::format("{} is {}, and its peers do not agree on it", name, value));
        }
    }
}

// Whether it failed for what only other nodes of this run can show to be mended. Earlier passes
// have the links, but not what a node holds, such as its active ports.
bool needs_other_nodes(const EarlierFailure& failure, const NodeTraits& traits, bool has_passes) {
    return std::ranges::any_of(failure.reasons, [&](const std::string& reason) {
        if (has_passes && !is_against_peers(reason)) return false;
        return std::ranges::none_of(traits.values, [&](const auto& trait) {
            return reason.starts_with(trait.first + " is ");
        });
    });
}

}  // namespace

void hold_traits_against_peers(const Report& report, const EarlierPasses& earlier,
                               std::vector<Trial>& trials) {
    const Plan& plan = *report.plan;
    const std::vector<NodeTraits> all = traits_in(report);
    for (const auto& entry : by_kind(all)) {
        const std::vector<const NodeTraits*>& of_kind = entry.second;
        const NodeTraits& first = *of_kind.front();
        const auto passes = earlier.traits_like(plan, first.index, first.kind);
        std::map<std::string, Consensus> consensus;
        for (const auto& [name, votes] : votes_of(report, of_kind))
            consensus[name] = consensus_on(name, votes, passes);
        const bool is_alone = std::ranges::all_of(of_kind, [&](const NodeTraits* traits) {
            return report.cases[traits->index].node == report.cases[first.index].node;
        });
        for (const NodeTraits* traits : of_kind) {
            const std::string& node = report.cases[traits->index].node;
            const EarlierFailure* failure = earlier.failure_in(plan, node, first.kind.case_id);
            Trial& trial = trials[traits->index];
            add_evidence(*traits, consensus, failure, trial);
            if (is_alone && earlier.failures_of(node).contains(first.kind.case_id) &&
                needs_other_nodes(*failure, *traits, !passes.empty()))
                add_new(trial.lacks, describe_unmended(*failure));
        }
    }
}

}  // namespace daisyflow
