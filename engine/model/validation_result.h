// The verdicts of a validation, for each node and check.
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

[[nodiscard]] inline std::string_view name_of(NodeStatus status) {
    return node_status_names.at(static_cast<std::size_t>(status));
}

// One node in one check: a benchmark with one set of parameters.
struct CheckResult {
    NodeStatus fitness = NodeStatus::untested;  // the node's status in this check
    Strings reasons;                            // why it did not pass
    Strings warnings;

    // These describe its worst figure. Against the peers, 1 is their median and less is worse.
    std::optional<double> against_peers;
    std::optional<double> share_of_peak;
};

struct NodeVerdict {
    std::string name;
    NodeStatus fitness = NodeStatus::untested;  // the node's overall status
    Strings reasons;
    Strings warnings;
    std::vector<CheckResult> marks;  // its result in each check

    // These describe the node at the end of the run.
    std::string state;          // Slurm's
    bool is_reachable = false;  // users' jobs can land on it
    bool was_drained = false;   // by this run
    std::string drain_note;     // why it was not drained although that was requested
};

// Commands for an admin, and what they are for.
struct Advice {
    std::string purpose;
    Strings commands;
};

struct ValidationResult {
    Strings checks;
    std::vector<NodeVerdict> nodes;  // ordered by status, then by name
    Strings not_tested;
    std::vector<Advice> advice;
    Strings common_causes;  // faults that so many nodes share that the nodes may not be the cause

    [[nodiscard]] Strings names_with_status(NodeStatus status) const {
        Strings names;
        for (const NodeVerdict& node : nodes) {
            if (node.fitness == status) names.push_back(node.name);
        }
        return names;
    }
};

}  // namespace daisyflow
