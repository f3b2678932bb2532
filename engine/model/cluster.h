// A live Slurm's partitions and nodes.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace daisyflow {

struct ClusterNode {
    std::string name;
    std::string architecture;
    int cpus = 0;
    int threads_per_core = 1;
    std::uint64_t memory = 0;  // bytes
    std::string gres;
    bool usable = true;  // neither down nor drained
};

struct ClusterPartition {
    std::string name;
    std::string state;  // up, down, drain or inactive
    bool is_default = false;
    bool oversubscribed = false;
    double max_time = 0;  // seconds; 0: no limit
    int min_nodes = 0;
    std::vector<ClusterNode> nodes;
};

struct Cluster {
    std::string name;
    int max_array_size = 0;
    std::vector<ClusterPartition> partitions;
    double started = 0;  // the wall time of its controller's start

    [[nodiscard]] const ClusterPartition* find(const std::string& partition) const {
        for (const auto& known : partitions) {
            if (known.name == partition) return &known;
        }
        return nullptr;
    }
};

}  // namespace daisyflow
