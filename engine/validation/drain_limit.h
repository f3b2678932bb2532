// Which failed nodes `--drain` may take out of service.
#pragma once

#include <cstddef>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "model/slurm_cluster.h"
#include "model/validation_result.h"

namespace daisyflow {

inline constexpr const char* default_drain_limit = "10%";

// Reads a number such as "3", or a share of the partition such as "10%". A share is rounded down,
// but allows one node unless it is 0%. Throws InputError.
[[nodiscard]] std::size_t drain_limit(const std::string& text, std::size_t partition_size);

// The failed nodes that stay in service, each with the reason. `at_most` is empty for the default.
// Nodes that daisyflow drained earlier count, so that repeated runs do not exceed the limit. Nodes
// `without_own_fault` are drained only if the user gave a limit that has room for all failed nodes.
[[nodiscard]] std::map<std::string, std::string> nodes_not_to_drain(
    const std::vector<const NodeVerdict*>& failed, const std::set<std::string>& without_own_fault,
    const ClusterPartition& partition, const std::string& at_most);

}  // namespace daisyflow
