// What a validation finds of each node.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/named_values.h"

namespace daisyflow {

// In the order of the report.
enum class NodeStatus { failed, untested, passed };

inline constexpr std::array<std::string_view, 3> node_status_names{"failed", "untested", "passed"};

[[nodiscard]] inline std::string_view name_of(NodeStatus fitness) {
    return node_status_names.at(static_cast<std::size_t>(fitness));
}

// One node in one check: a benchmark with one set of parameters.
struct CheckResult {
    NodeStatus fitness = NodeStatus::untested;
    Strings reasons;  // why it did not pass
    Strings warnings;

    // Of its worst figure. Against the peers 1 is their median, and less is worse.
    std::optional<double> against_peers;
    std::optional<double> share_of_peak;
};

struct NodeVerdict {
    std::string name;
    NodeStatus fitness = NodeStatus::untested;
    Strings reasons;
    Strings warnings;
    std::vector<CheckResult> marks;  // by check

    // As the run ended.
    std::string state;          // Slurm's
    bool is_reachable = false;  // by users' jobs
    bool was_drained = false;   // by this run
    std::string drain_note;     // why not, where that was asked for
};

// Commands for an admin, and what they are for.
struct Advice {
    std::string purpose;
    Strings commands;
};

struct ValidationResult {
    Strings checks;
    std::vector<NodeVerdict> nodes;  // by fitness, then by name
    Strings not_tested;
    std::vector<Advice> advice;
    Strings common_causes;  // faults that so many nodes share that the nodes may not be the cause

    [[nodiscard]] Strings names_with_status(NodeStatus fitness) const {
        Strings names;
        for (const NodeVerdict& node : nodes) {
            if (node.fitness == fitness) names.push_back(node.name);
        }
        return names;
    }
};

}  // namespace daisyflow
