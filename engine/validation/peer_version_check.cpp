#include "validation/peer_version_check.h"

#include <fmt/core.h>

#include <algorithm>

#include "validation/inventory/pcie_link_check.h"
#include "validation/peer_history_entry.h"
#include "validation/requirements_to_pass.h"

namespace daisyflow {
namespace {

// What each node has under each name; a second measurement replaces the first.
std::map<std::string, Strings> votes_of(const Report& report,
                                        const std::vector<const NodeVersions*>& all) {
    std::map<std::string, const Pairs*> latest;
    for (const NodeVersions* traits : all)
        latest[report.cases[traits->index].node] = &traits->values;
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
                       const std::vector<PeerRecord>& earlier) {
    Strings before;
    for (const PeerRecord& pass : earlier) {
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

void add_evidence(const NodeVersions& traits, const std::map<std::string, Consensus>& consensus,
                  const EarlierFailure* failure, CaseEvidence& case_evidence) {
    for (const auto& [name, value] : traits.values) {
        if (is_link_figure(name)) continue;
        const bool has_failed = has_failed_for(failure, name);
        const auto found = consensus.find(name);
        if (found == consensus.end() || !found->second.has_peers) {
            case_evidence.not_tested.push_back((traits.change_with_upgrades ? "versions" : name) +
                                               " against peers: there are none");
            if (has_failed)
                add_new(case_evidence.missing_evidence, describe_unresolved_failure(*failure));
            continue;
        }
        const auto& [now, earlier, is_divided, has_peers] = found->second;
        Strings& faults = case_evidence.evidence["trait " + name].faults;
        if (now && *now != value) {
            faults = {fmt::format("{} is {}, where most of its peers have {}", name, value, *now)};
        } else if (earlier && *earlier != value) {
            (traits.change_with_upgrades && (now || !has_failed) ? case_evidence.warnings : faults)
                .push_back(
                    fmt::format("{} is {}, where earlier passes had {}", name, value, *earlier));
        } else if (is_divided) {
            case_evidence.warnings.push_back(
                fmt::format("{} is {}, and its peers do not agree on it", name, value));
        }
    }
}

// Whether it failed for what only other nodes of this run can show to be mended. Earlier passes
// have the links, but not what a node holds, such as its active ports.
bool needs_other_nodes(const EarlierFailure& failure, const NodeVersions& traits, bool has_passes) {
    return std::ranges::any_of(failure.reasons, [&](const std::string& reason) {
        if (has_passes && !is_peer_comparison_failure(reason)) return false;
        return std::ranges::none_of(traits.values, [&](const auto& trait) {
            return reason.starts_with(trait.first + " is ");
        });
    });
}

}  // namespace

void compare_versions_with_peers(const Report& report, const PeerHistory& earlier,
                                 std::vector<CaseEvidence>& evidence_by_case) {
    const Plan& plan = *report.plan;
    const std::vector<NodeVersions> all = versions_in(report);
    for (const auto& entry : by_kind(all)) {
        const std::vector<const NodeVersions*>& of_kind = entry.second;
        const NodeVersions& first = *of_kind.front();
        const auto passes = earlier.versions_like(plan, first.index, first.kind);
        std::map<std::string, Consensus> consensus;
        for (const auto& [name, votes] : votes_of(report, of_kind))
            consensus[name] = consensus_on(name, votes, passes);
        const bool is_alone = std::ranges::all_of(of_kind, [&](const NodeVersions* traits) {
            return report.cases[traits->index].node == report.cases[first.index].node;
        });
        for (const NodeVersions* traits : of_kind) {
            const std::string& node = report.cases[traits->index].node;
            const EarlierFailure* failure = earlier.failure_in(plan, node, first.kind.case_id);
            CaseEvidence& case_evidence = evidence_by_case[traits->index];
            add_evidence(*traits, consensus, failure, case_evidence);
            if (is_alone && earlier.failures_of(node).contains(first.kind.case_id) &&
                needs_other_nodes(*failure, *traits, !passes.empty()))
                add_new(case_evidence.missing_evidence, describe_unresolved_failure(*failure));
        }
    }
}

}  // namespace daisyflow
