// Checks each inventory of a validation, with what the others show.
#include <algorithm>
#include <set>

#include "model/kernel_catalogue.h"
#include "validation/evidence_checks.h"
#include "validation/inventory/expected_hardware_check.h"

namespace daisyflow {
namespace {

using BestLinks = std::map<std::string, double>;  // by the names of LinkCounts

void keep_best(const Pairs& versions, BestLinks& best) {
    const InventoryReader inventory(versions);
    for (const std::string& name : names_of(versions)) {
        if (is_link_figure(name))
            best[name] = std::max(best[name], inventory.number(name).value_or(0));
    }
}

// A node counts once, with the best that it has shown in this run or in its earlier pass.
std::map<std::string, LinkCounts> links_by_cpu(const Report& report, const PeerHistory& earlier) {
    std::map<std::pair<std::string, std::string>, BestLinks> by_cpu_and_node;
    std::set<std::string> kinds;
    for (const NodeVersions& versions : versions_in(report)) {
        if (!versions.is_inventory) continue;
        const Result& result = report.cases[versions.index];
        const std::string cpu = value_in(result.features, "cpu");
        // Nodes that failed this check last time are no evidence that a link is built that way.
        if (!earlier.failures_of(result.node).contains(versions.kind.case_id))
            keep_best(versions.values, by_cpu_and_node[{cpu, result.node}]);
        if (!kinds.insert(versions.kind.joined()).second) continue;
        for (const auto& pass : earlier.versions_like(*report.plan, versions.index, versions.kind))
            keep_best(pass.versions, by_cpu_and_node[{cpu, pass.nodes}]);
    }
    std::map<std::string, LinkCounts> links;
    for (const auto& [cpu_and_node, best] : by_cpu_and_node) {
        for (const auto& [name, value] : best) ++links[cpu_and_node.first][name][value];
    }
    return links;
}

// Names what cannot be checked because partitions.yaml does not state it.
void note_unstated(const ExpectedHardware& expected, const Pairs& features, Strings& not_tested) {
    Strings keys;
    if (expected.cpu.empty()) keys.emplace_back("cpu");
    if (expected.cores == 0) keys.emplace_back("cores");
    if (expected.memory == 0) keys.emplace_back("memory");
    if (expected.accelerators.empty()) keys.emplace_back("accelerators");
    if (expected.infiniband_ports == 0 && !InventoryReader(features).owners_of("port").empty())
        keys.emplace_back("infiniband");
    if (!keys.empty())
        not_tested.push_back(join(keys, ", ") + " against partitions.yaml: not stated there");
}

}  // namespace

void check_inventories(const Report& report, const PeerHistory& earlier,
                       std::vector<CaseEvidence>& evidence_by_case) {
    const Plan& plan = *report.plan;
    std::vector<std::size_t> cases;
    for (std::size_t i = 0; i < plan.cases.size(); ++i) {
        if (kernel_kind(plan.benchmark_of(plan.cases[i]).kernel).is_inventory &&
            report.cases[i].status == Status::passed)
            cases.push_back(i);
    }
    std::ranges::stable_sort(cases, {}, [&](std::size_t i) { return report.cases[i].started; });
    auto links = links_by_cpu(report, earlier);
    std::map<std::string, const Pairs*> first;  // the features of each node's first inventory
    const auto& records = plan.targets.at(0).pinned;
    for (const std::size_t i : cases) {
        const Result& result = report.cases[i];
        const auto record = std::ranges::find(records, result.node, &ClusterNode::name);
        InventoryFindings found = check_inventory(
            result, plan.validation->outfit,
            plan.local || record == records.end() ? nullptr : &*record, plan.specifications,
            {first[result.node], &links[value_in(result.features, "cpu")]});
        if (first[result.node] == nullptr) first[result.node] = &result.features;
        note_unstated(plan.validation->outfit, result.features, found.untested);
        evidence_by_case[i].evidence["inventory"] = {found.faults, 3};
        add_all_new(evidence_by_case[i].warnings, found.warnings);
        evidence_by_case[i].not_tested = found.untested;
    }
}

}  // namespace daisyflow
