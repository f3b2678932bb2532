#include "validation/drain_limit.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/text.h"
#include "base/units.h"
#include "dispatch/slurm_helper_protocol.h"

namespace daisyflow {
namespace {

// The node's worst failed figure relative to its peers. A fault without a figure counts as 0.
double worst_performance(const NodeVerdict* node) {
    double least = 1;
    for (const CheckResult& check_result : node->marks) {
        if (check_result.fitness == NodeStatus::failed)
            least = std::min(least, check_result.against_peers.value_or(0));
    }
    return least;
}

}  // namespace

std::size_t drain_limit(const std::string& text, std::size_t partition_size) {
    const bool is_share = text.ends_with('%');
    const double number =
        parse_number(text.substr(0, text.size() - (is_share ? 1 : 0))).value_or(-1);
    if (number < 0 || (is_share ? number > 100 : number != std::floor(number)))
        throw InputError(
            fmt::format("--drain-at-most: '{}' is neither a number of nodes nor a share from 0% to "
                        "100%; write it as 3 or 10%",
                        text));
    const auto size = static_cast<double>(partition_size);
    if (!is_share || number == 0) return static_cast<std::size_t>(std::min(number, size));
    return static_cast<std::size_t>(std::max(1.0, number * size / 100));
}

std::map<std::string, std::string> nodes_not_to_drain(
    const std::vector<const NodeVerdict*>& failed, const std::set<std::string>& without_own_fault,
    const ClusterPartition& partition, const std::string& at_most) {
    const std::string given = at_most.empty() ? default_drain_limit : at_most;
    const std::size_t limit = drain_limit(given, partition.nodes.size());
    std::set<std::string> out_of_service;
    std::size_t drained = 0;
    for (const ClusterNode& node : partition.nodes) {
        if (node.usable) continue;
        out_of_service.insert(node.name);
        drained += node.reason.starts_with(drain_prefix) ? 1 : 0;
    }
    std::vector<const NodeVerdict*> in_service = failed;
    std::erase_if(in_service,
                  [&](const auto* node) { return out_of_service.contains(node->name); });
    if (!at_most.empty() && drained + in_service.size() <= limit) return {};

    std::ranges::stable_sort(in_service, {}, worst_performance);
    std::map<std::string, std::string> spared;
    for (const NodeVerdict* node : in_service) {
        if (without_own_fault.contains(node->name)) {
            spared[node->name] = "most nodes fail alike, so the cause may not be the node";
        } else if (drained < limit) {
            ++drained;
        } else {
            spared[node->name] = fmt::format(
                "--drain-at-most {} allows {} of the partition, counting those that daisyflow "
                "drained earlier",
                given, counted(limit, "node"));
        }
    }
    return spared;
}

}  // namespace daisyflow
