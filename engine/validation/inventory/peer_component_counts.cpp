// Compares how many cores, accelerators and ports each node has with what its peers have.
#include <fmt/core.h>

#include <algorithm>

#include "hardware/inventory_reader.h"
#include "validation/evidence_checks.h"

namespace daisyflow {
namespace {

constexpr const char* ports = "InfiniBand ports";
constexpr const char* active_ports = "active InfiniBand ports";

// The firmware reserves a little more memory on some nodes than on others.
constexpr double memory_tolerance = 0.02;

using ComponentCounts = std::map<std::string, double>;

ComponentCounts component_counts_in(const Pairs& features) {
    const InventoryReader inventory(features);
    ComponentCounts component_counts{{"cores", inventory.number("cores").value_or(0)},
                                     {"MiB of memory", inventory.number("memory").value_or(0)}};
    for (const std::string& id : inventory.accelerators()) ++component_counts[inventory.text(id)];
    for (const std::string& port : inventory.owners_of("port")) {
        ++component_counts[ports];
        if (inventory.text(port + ".port") == "active") ++component_counts[active_ports];
    }
    return component_counts;
}

// For each component, the amount that more than half of the nodes reach.
ComponentCounts usual_among(std::map<std::string, ComponentCounts> by_node) {
    ComponentCounts usual;
    for (const auto& entry : by_node) usual.insert(entry.second.begin(), entry.second.end());
    for (auto& [name, amount] : usual) {
        std::vector<double> amounts;
        amounts.reserve(by_node.size());
        for (auto& entry : by_node) amounts.push_back(entry.second[name]);
        std::ranges::sort(amounts);
        amount = amounts[(amounts.size() - 1) / 2];
    }
    return usual;
}

// A partition may mix nodes with and without accelerators or large memory, so such differences only
// warn. A port that is down while the other nodes' ports are up is a fault.
void compare(ComponentCounts own, const ComponentCounts& usual, const ExpectedHardware& expected,
             CaseEvidence& case_evidence) {
    Strings& faults = case_evidence.evidence["component counts"].faults;
    // The inventory check has then reported the same difference.
    const bool has_failed = !case_evidence.evidence["inventory"].faults.empty();
    for (const auto& [name, amount] : usual) {
        if (own[name] >= (1 - memory_tolerance) * amount || has_failed) continue;
        const bool is_of_ports = name == ports || name == active_ports;
        if (is_of_ports && (expected.infiniband_ports > 0 ||
                            (name == active_ports && own[ports] < usual.at(ports))))
            continue;
        (name == active_ports ? faults : case_evidence.warnings)
            .push_back(fmt::format("{}: {:.0f}, where most of its peers have {:.0f}", name,
                                   own[name], amount));
    }
}

}  // namespace

void compare_component_counts(const Report& report, const PeerHistory& earlier,
                              std::vector<CaseEvidence>& evidence_by_case) {
    const Plan& plan = *report.plan;
    std::map<std::pair<std::string, std::string>, std::vector<std::size_t>> groups;
    for (std::size_t i = 0; i < evidence_by_case.size(); ++i) {
        if (!evidence_by_case[i].evidence.contains("inventory")) continue;
        groups[{check_of(plan.cases[i].id), InventoryReader(report.cases[i].features).text("cpu")}]
            .push_back(i);
    }
    for (const auto& [kind, cases] : groups) {
        std::map<std::string, ComponentCounts> by_node;
        for (const std::size_t i : cases) {
            // Nodes that failed this check last time do not set what is usual.
            if (!earlier.failures_of(report.cases[i].node).contains(kind.first))
                by_node[report.cases[i].node] = component_counts_in(report.cases[i].features);
        }
        const ComponentCounts usual = usual_among(std::move(by_node));
        for (const std::size_t i : cases)
            compare(component_counts_in(report.cases[i].features), usual, plan.validation->outfit,
                    evidence_by_case[i]);
    }
}

}  // namespace daisyflow
