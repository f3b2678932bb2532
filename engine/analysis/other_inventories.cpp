#include "analysis/other_inventories.h"

#include <algorithm>

#include "analysis/link_checks.h"
#include "analysis/node_figures.h"
#include "analysis/stock.h"

namespace daisyflow {
namespace {

using BestLinks = std::map<std::string, double>;  // by the names of LinkCounts

void keep_best(const Pairs& versions, BestLinks& best) {
    const Stock stock(versions);
    for (const std::string& name : names_of(versions)) {
        if (is_link_figure(name)) best[name] = std::max(best[name], stock.number(name).value_or(0));
    }
}

}  // namespace

OtherInventories::OtherInventories(const Report& report, const EarlierPasses& earlier) {
    // A node counts once, with the best that it has shown in this run or in its earlier pass.
    std::map<std::string, std::map<std::string, BestLinks>> by_cpu_and_node;
    Strings kinds;
    for (const NodeTraits& traits : traits_in(report)) {
        if (report.plan->benchmark_of(report.plan->cases[traits.index]).kernel != "inventory")
            continue;
        const Result& result = report.cases[traits.index];
        const Result*& first = first_[result.node];
        if (first == nullptr || result.started < first->started) first = &result;

        auto& by_node = by_cpu_and_node[value_in(result.features, "cpu")];
        keep_best(traits.values, by_node[result.node]);
        const std::string kind = traits.kind.joined();
        if (contains(kinds, kind)) continue;
        kinds.push_back(kind);
        for (const EarlierPass& pass : earlier.traits_like(*report.plan, traits.index, traits.kind))
            keep_best(pass.traits, by_node[pass.nodes]);
    }
    for (const auto& [cpu, by_node] : by_cpu_and_node) {
        for (const auto& entry : by_node) {
            for (const auto& [name, value] : entry.second) ++links_[cpu][name][value];
        }
    }
}

InventoryContext OtherInventories::context_of(const Result& result) const {
    InventoryContext context;
    const auto first = first_.find(result.node);
    if (first != first_.end() && first->second != &result) context.first = &first->second->features;
    const auto links = links_.find(value_in(result.features, "cpu"));
    if (links != links_.end()) context.links = &links->second;
    return context;
}

}  // namespace daisyflow
