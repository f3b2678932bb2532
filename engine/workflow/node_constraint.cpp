#include "workflow/node_constraint.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

namespace daisyflow {
namespace {

constexpr std::string_view constraint_reason_start = "its constraint '";

int most_nodes_of(const Resources& resources) {
    return resources.nodes > 0 ? resources.nodes : std::max(resources.tasks, 1);
}

// As in Slurm, operators apply from left to right, a comma means &, and letter case matters.
// Parentheses may stand inside brackets, and nothing else may be nested.
class ConstraintEvaluation {
public:
    ConstraintEvaluation(std::string_view text, const Strings& features, int nodes)
        : rest_(text), features_(features), nodes_(nodes) {}

    std::optional<std::size_t> result() && {
        const bool is_met = sequence(Level::top);
        if (!is_understood_ || !rest_.empty()) return 0;
        return is_met ? std::optional(alternative_) : std::nullopt;
    }

private:
    enum class Level { top, brackets, parentheses };

    bool take(char wanted) {
        if (!is_understood_ || !rest_.starts_with(wanted)) return false;
        rest_.remove_prefix(1);
        return true;
    }

    bool sequence(Level level) {  // NOLINT(misc-no-recursion): three levels at most
        bool is_met = term(level);
        bool has_and = false;
        bool has_or = false;
        for (bool is_or = false; (is_or = take('|')) || take('&') || take(',');) {
            (is_or ? has_or : has_and) = true;
            if (level == Level::brackets && is_or && !is_met) ++alternative_;
            const bool next = term(level);
            is_met = is_or ? is_met || next : is_met && next;
        }
        // Inside a group, Slurm's order of operators depends on whether features are changeable.
        if (level != Level::top && has_and && has_or) is_understood_ = false;
        return is_met;
    }

    bool term(Level level) {  // NOLINT(misc-no-recursion)
        bool is_met = false;
        if (level == Level::top && take('[')) {
            is_met = sequence(Level::brackets);
            is_understood_ = take(']');
        } else if (level != Level::parentheses && take('(')) {
            is_met = sequence(Level::parentheses);
            is_understood_ = take(')');
        } else {
            const std::string_view name = rest_.substr(0, rest_.find_first_of("&,|()[]*! \t"));
            rest_.remove_prefix(name.size());
            is_understood_ = is_understood_ && !name.empty();
            is_met = contains(features_, name);
        }
        if (!take('*')) return is_met;
        int count = 0;
        const char* end = std::from_chars(rest_.data(), rest_.data() + rest_.size(), count).ptr;
        rest_.remove_prefix(static_cast<std::size_t>(end - rest_.data()));
        is_understood_ = count > 0;
        return is_met || count < nodes_;  // the job's other nodes may have the feature
    }

    std::string_view rest_;
    const Strings& features_;
    int nodes_;
    bool is_understood_ = true;
    std::size_t alternative_ = 0;
};

}  // namespace

NodeConstraint::NodeConstraint(const Resources& resources)
    : text_(resources.constraint), nodes_(most_nodes_of(resources)) {}

std::optional<std::size_t> NodeConstraint::alternative_of(const ClusterNode& node) const {
    return ConstraintEvaluation(text_, node.features, nodes_).result();
}

std::string NodeConstraint::skip_reason(const std::string& who) const {
    return fmt::format("{}{}' is not met by {}", constraint_reason_start, text_, who);
}

bool is_skipped_for_constraint(const Case& one) {
    return one.skip_reason.starts_with(constraint_reason_start);
}

bool PartitionFeatures::lacks(const std::string& partition, const Resources& resources) {
    const ClusterPartition* known = cluster_ != nullptr ? cluster_->find(partition) : nullptr;
    return known != nullptr && known->hidden_nodes == 0 && !known->nodes.empty() &&
           !has_node_for(*known, resources);
}

bool PartitionFeatures::is_met_in_any_partition(const Resources& resources) {
    return cluster_ != nullptr &&
           std::ranges::any_of(cluster_->partitions, [&](const ClusterPartition& partition) {
               return has_node_for(partition, resources);
           });
}

bool PartitionFeatures::has_node_for(const ClusterPartition& partition,
                                     const Resources& resources) {
    const int nodes = contains(resources.constraint, '*') ? most_nodes_of(resources) : 0;
    const auto [place, is_new] =
        answers_.try_emplace({partition.name, resources.constraint, nodes});
    if (!is_new) return place->second;
    const NodeConstraint constraint(resources);
    place->second = std::ranges::any_of(
        partition.nodes, [&](const ClusterNode& node) { return constraint.is_met_by(node); });
    return place->second;
}

}  // namespace daisyflow
