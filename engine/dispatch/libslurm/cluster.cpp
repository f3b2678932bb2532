#include <slurm/slurm.h>

#include <cerrno>
#include <memory>
#include <span>

#include "dispatch/libslurm/calls.h"

namespace daisyflow::libslurm {
namespace {

std::string text_of(const char* text) {
    return text == nullptr ? "" : text;
}

ClusterNode node_from(const node_info_t& node) {
    const auto base = node.node_state & NODE_STATE_BASE;
    return {.name = node.name,
            .architecture = text_of(node.arch),
            .cpus = node.cpus,
            .threads_per_core = node.threads > 0 ? node.threads : 1,
            .memory = node.real_memory << 20U,
            .gres = text_of(node.gres),
            .usable = base != NODE_STATE_DOWN && base != NODE_STATE_FUTURE &&
                      (node.node_state & (NODE_STATE_DRAIN | NODE_STATE_FAIL)) == 0};
}

std::string state_of(const partition_info_t& partition) {
    if (partition.state_up == PARTITION_UP) return "up";
    if (partition.state_up == PARTITION_DOWN) return "down";
    return partition.state_up == PARTITION_DRAIN ? "drained" : "inactive";
}

ClusterPartition partition_from(const partition_info_t& partition,
                                std::span<const node_info_t> nodes) {
    ClusterPartition described{
        .name = partition.name,
        .state = state_of(partition),
        .is_default = (partition.flags & PART_FLAG_DEFAULT) != 0,
        .oversubscribed =
            (partition.max_share & SHARED_FORCE) != 0 && (partition.max_share & ~SHARED_FORCE) > 1,
        .max_time = partition.max_time == INFINITE ? 0 : 60.0 * partition.max_time,
        .min_nodes = static_cast<int>(partition.min_nodes)};
    // Pairs of first and last index, ended by -1.
    for (const int32_t* range = partition.node_inx; range != nullptr && range[0] >= 0; range += 2) {
        for (auto i = static_cast<std::size_t>(range[0]); i <= static_cast<std::size_t>(range[1]);
             ++i) {
            if (i < nodes.size() && nodes[i].name != nullptr)
                described.nodes.push_back(node_from(nodes[i]));
        }
    }
    return described;
}

}  // namespace

void throw_unreachable() {
    throw Unreachable(slurm_strerror(errno));
}

Cluster describe_cluster() {
    slurm_conf_t* conf = nullptr;
    if (slurm_load_ctl_conf(0, &conf) != SLURM_SUCCESS) throw_unreachable();
    Cluster cluster{text_of(conf->cluster_name), static_cast<int>(conf->max_array_sz)};
    cluster.started = static_cast<double>(conf->boot_time);
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(26, 5, 0)
    slurm_free_conf(conf);
#else
    slurm_free_ctl_conf(conf);
#endif

    node_info_msg_t* nodes = nullptr;
    if (slurm_load_node(0, &nodes, SHOW_ALL) != SLURM_SUCCESS) throw_unreachable();
    const std::unique_ptr<node_info_msg_t, void (*)(node_info_msg_t*)> owned_nodes(
        nodes, slurm_free_node_info_msg);
    partition_info_msg_t* partitions = nullptr;
    if (slurm_load_partitions(0, &partitions, SHOW_ALL) != SLURM_SUCCESS) throw_unreachable();
    const std::unique_ptr<partition_info_msg_t, void (*)(partition_info_msg_t*)> owned_partitions(
        partitions, slurm_free_partition_info_msg);
    for (const auto& partition : std::span(partitions->partition_array, partitions->record_count)) {
        cluster.partitions.push_back(
            partition_from(partition, {nodes->node_array, nodes->record_count}));
    }
    return cluster;
}

}  // namespace daisyflow::libslurm
