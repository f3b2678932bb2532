// Evaluates sbatch's --constraint against a node's features, to skip cases that it cannot run.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <tuple>

#include "model/run_plan.h"

namespace daisyflow {

// A constraint with syntax that is not understood is met by every node, which leaves it to Slurm.
class NodeConstraint {
public:
    NodeConstraint() = default;
    explicit NodeConstraint(const Resources& resources);

    // Returns nothing if the node cannot be one of the job's. Otherwise returns which alternative
    // of "[rack1|rack2]" it has, since all nodes of a job must have the same, or 0.
    [[nodiscard]] std::optional<std::size_t> alternative_of(const ClusterNode& node) const;

    [[nodiscard]] bool is_met_by(const ClusterNode& node) const {
        return alternative_of(node).has_value();
    }

    // `who` is "this node", or the like.
    [[nodiscard]] std::string skip_reason(const std::string& who) const;

private:
    std::string text_;
    int nodes_ = 1;  // the most that the job can have
};

[[nodiscard]] bool is_skipped_for_constraint(const Case& one);

// Answers which partitions of a cluster can meet a constraint, and keeps the answers.
class PartitionFeatures {
public:
    // Without a cluster, nothing is known to be lacking.
    explicit PartitionFeatures(const Cluster* cluster) : cluster_(cluster) {}

    // Whether Slurm shows all nodes of the partition, and none meets the constraint.
    [[nodiscard]] bool lacks(const std::string& partition, const Resources& resources);

    [[nodiscard]] bool is_met_in_any_partition(const Resources& resources);

private:
    bool has_node_for(const ClusterPartition& partition, const Resources& resources);

    const Cluster* cluster_;
    std::map<std::tuple<std::string, std::string, int>, bool> answers_;
};

}  // namespace daisyflow
