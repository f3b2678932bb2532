#include "validation/inventory/reference_inventories.h"

#include <algorithm>

#include "hardware/inventory_reader.h"
#include "validation/comparable_figures.h"
#include "validation/inventory/pcie_link_check.h"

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

}  // namespace

ReferenceInventories::ReferenceInventories(const Report& report, const PeerHistory& earlier) {
    // A node counts once, with the best that it has shown in this run or in its earlier pass.
    std::map<std::string, std::map<std::string, BestLinks>> by_cpu_and_node;
    Strings kinds;
    for (const NodeVersions& versions : versions_in(report)) {
        if (!versions.is_inventory) continue;
        const Result& result = report.cases[versions.index];
        const Result*& first = first_[result.node];
        if (first == nullptr || result.started < first->started) first = &result;

        auto& by_node = by_cpu_and_node[value_in(result.features, "cpu")];
        // Nodes that failed this check last time are no evidence that a link is built that way.
        if (!earlier.failures_of(result.node).contains(versions.kind.case_id))
            keep_best(versions.values, by_node[result.node]);
        const std::string kind = versions.kind.joined();
        if (contains(kinds, kind)) continue;
        kinds.push_back(kind);
        for (const PeerRecord& pass :
             earlier.versions_like(*report.plan, versions.index, versions.kind))
            keep_best(pass.versions, by_node[pass.nodes]);
    }
    for (const auto& [cpu, by_node] : by_cpu_and_node) {
        for (const auto& entry : by_node) {
            for (const auto& [name, value] : entry.second) ++links_[cpu][name][value];
        }
    }
}

InventoryContext ReferenceInventories::context_of(const Result& result) const {
    InventoryContext context;
    const auto first = first_.find(result.node);
    if (first != first_.end() && first->second != &result) context.first = &first->second->features;
    const auto links = links_.find(value_in(result.features, "cpu"));
    if (links != links_.end()) context.links = &links->second;
    return context;
}

}  // namespace daisyflow
