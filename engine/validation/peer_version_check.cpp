// Compares each node's versions and fingerprints with those of its peers.
#include <fmt/core.h>

#include <algorithm>

#include "validation/evidence_checks.h"
#include "validation/inventory/part_checks.h"
#include "validation/peer_history_entry.h"

namespace daisyflow {
namespace {

// The value that more than half of the votes have, if there are any.
std::optional<std::string> majority_of(Strings votes) {
    if (votes.empty()) return std::nullopt;
    std::ranges::sort(votes);
    const std::string& middle = votes[votes.size() / 2];
    if (2 * std::ranges::count(votes, middle) > std::ssize(votes)) return middle;
    return std::nullopt;
}

bool has_failed_for(const EarlierFailure* failure, const std::string& name) {
    const auto names_it = [&](const std::string& reason) {
        return reason.starts_with(name + " is ");
    };
    return failure != nullptr && std::ranges::any_of(failure->reasons, names_it);
}

// What the nodes of one kind have under one name, such as "BIOS". A node that failed for its value
// last time has no vote, so such nodes neither pass one another nor outvote a sound node.
struct Consensus {
    std::size_t voters = 0;
    std::optional<std::string> now;      // the majority in this run
    std::optional<std::string> earlier;  // the majority of the earlier passes
};

std::map<std::string, Consensus> consensus_by_name(const Report& report,
                                                   const std::vector<const NodeVersions*>& of_kind,
                                                   const std::vector<PeerRecord>& passes,
                                                   const PeerHistory& earlier) {
    // A retest replaces the node's first measurement.
    std::map<std::string, const Pairs*> latest;
    for (const NodeVersions* versions : of_kind)
        latest[report.cases[versions->index].node] = &versions->values;
    std::map<std::string, Strings> votes;
    for (const auto& [node, values] : latest) {
        const auto* failure = earlier.failure_in(*report.plan, node, of_kind[0]->kind.case_id);
        for (const auto& [name, value] : *values) {
            Strings& own = votes[name];
            if (!has_failed_for(failure, name)) own.push_back(value);
        }
    }
    std::map<std::string, Consensus> consensus;
    for (const auto& [name, now] : votes) {
        Strings before;
        for (const PeerRecord& pass : passes) {
            if (const std::string* value = lookup(pass.versions, name)) before.push_back(*value);
        }
        consensus[name] = {now.size(), majority_of(now), majority_of(before)};
    }
    return consensus;
}

void add_version_evidence(const NodeVersions& versions, const std::string& name,
                          const Consensus& consensus, const EarlierFailure* failure,
                          CaseEvidence& case_evidence) {
    const std::string value = value_in(versions.values, name);
    const bool has_failed = has_failed_for(failure, name);
    const auto& [voters, now, earlier] = consensus;
    if (voters <= (has_failed ? 0U : 1U) && !earlier) {
        case_evidence.not_tested.push_back((versions.is_inventory ? "versions" : name) +
                                           " against peers: there are none");
        if (has_failed) add_new(case_evidence.missing_evidence, failure->describe_unresolved());
        return;
    }
    Strings& faults = case_evidence.evidence["version " + name].faults;
    if (now && *now != value) {
        faults = {fmt::format("{} is {}, where most of its peers have {}", name, value, *now)};
    } else if (earlier && *earlier != value) {
        (versions.is_inventory && (now || !has_failed) ? case_evidence.warnings : faults)
            .push_back(fmt::format("{} is {}, where earlier passes had {}", name, value, *earlier));
    } else if (!now && voters > 0) {
        case_evidence.warnings.push_back(
            fmt::format("{} is {}, and its peers do not agree on it", name, value));
    }
}

// Whether only other nodes of this run can clear the failure. Earlier passes store versions and
// PCIe links, but not how many components a node has, such as its active ports.
bool needs_other_nodes(const EarlierFailure& failure, const NodeVersions& versions,
                       bool has_passes) {
    return std::ranges::any_of(failure.reasons, [&](const std::string& reason) {
        if (has_passes && !is_peer_comparison_failure(reason)) return false;
        return std::ranges::none_of(versions.values, [&](const auto& version) {
            return reason.starts_with(version.first + " is ");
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
        const FigureKind& kind = of_kind[0]->kind;
        const auto passes = earlier.versions_like(plan, of_kind[0]->index, kind);
        auto consensus = consensus_by_name(report, of_kind, passes, earlier);
        const bool have_all_failed = std::ranges::all_of(of_kind, [&](const NodeVersions* one) {
            return earlier.failures_of(report.cases[one->index].node).contains(kind.case_id);
        });
        for (const NodeVersions* versions : of_kind) {
            const std::string& node = report.cases[versions->index].node;
            const EarlierFailure* failure = earlier.failure_in(plan, node, kind.case_id);
            CaseEvidence& case_evidence = evidence_by_case[versions->index];
            for (const std::string& name : names_of(versions->values)) {
                if (!is_link_figure(name))
                    add_version_evidence(*versions, name, consensus[name], failure, case_evidence);
            }
            if (have_all_failed && needs_other_nodes(*failure, *versions, !passes.empty()))
                add_new(case_evidence.missing_evidence, failure->describe_unresolved());
        }
    }
}

}  // namespace daisyflow
