// Reads the cluster's partitions, nodes and reservations from libslurm, and drains nodes.
#include <slurm/slurm.h>
#include <slurm/slurm_errno.h>

#include <cerrno>
#include <memory>
#include <span>

#include "dispatch/slurm_helper_protocol.h"
#include "programs/slurm/libslurm_calls.h"

namespace daisyflow::libslurm {
namespace {

std::string text_of(const char* text) {
    return text == nullptr ? "" : text;
}

// Uses the words of sinfo, because later releases no longer export Slurm's own function.
std::string state_of(const node_info_t& node, bool is_busy) {
    const auto base = node.node_state & NODE_STATE_BASE;
    const auto has = [&](auto flag) { return (node.node_state & flag) != 0; };
    std::string state = "unknown";
    if (base == NODE_STATE_IDLE) state = "idle";
    if (base == NODE_STATE_ALLOCATED) state = "allocated";
    if (base == NODE_STATE_MIXED) state = "mixed";
    if (base == NODE_STATE_FUTURE) state = "future";
    if (has(NODE_STATE_COMPLETING)) state = "completing";
    if (has(NODE_STATE_FAIL)) state = "failing";
    if (has(NODE_STATE_DRAIN)) state = is_busy ? "draining" : "drained";
    if (base == NODE_STATE_DOWN) state = "down";
    if (has(NODE_STATE_RES)) state += ", reserved";
    if (has(NODE_STATE_POWERED_DOWN)) state += ", powered down";
    if (has(NODE_STATE_NO_RESPOND)) state += ", not responding";
    return state;
}

ClusterNode node_from(const node_info_t& node) {
    const auto base = node.node_state & NODE_STATE_BASE;
    const bool is_busy = base == NODE_STATE_ALLOCATED || base == NODE_STATE_MIXED;
    return {.name = node.name,
            .architecture = text_of(node.arch),
            .cpus = node.cpus,
            .threads_per_core = node.threads > 0 ? node.threads : 1,
            .memory = node.real_memory << 20U,
            .gres = text_of(node.gres),
            .usable = base != NODE_STATE_DOWN && base != NODE_STATE_FUTURE &&
                      (node.node_state & (NODE_STATE_DRAIN | NODE_STATE_FAIL)) == 0,
            .is_busy = is_busy,
            .is_reserved = (node.node_state & NODE_STATE_RES) != 0,
            .state = state_of(node, is_busy),
            .reason = text_of(node.reason)};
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

// Returns nothing if the site keeps reservations private.
std::vector<Reservation> list_reservations() {
    reserve_info_msg_t* reply = nullptr;
    if (slurm_load_reservations(0, &reply) != SLURM_SUCCESS || reply == nullptr) return {};
    std::vector<Reservation> reservations;
    for (const auto& one : std::span(reply->reservation_array, reply->record_count))
        reservations.push_back({text_of(one.name), text_of(one.node_list)});
    slurm_free_reservation_info_msg(reply);
    return reservations;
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
    if (slurm_load_node(0, &nodes, SHOW_ALL | SHOW_FUTURE) != SLURM_SUCCESS) throw_unreachable();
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
    cluster.reservations = list_reservations();
    return cluster;
}

DrainResult drain(std::string node, std::string reason) {
    using Answer = DrainResult::Answer;
    node_info_msg_t* reply = nullptr;
    if (slurm_load_node_single(&reply, node.data(), SHOW_ALL) != SLURM_SUCCESS) throw_unreachable();
    const bool is_known = reply->record_count > 0 && reply->node_array[0].name != nullptr;
    const std::string present = is_known ? text_of(reply->node_array[0].reason) : "";
    slurm_free_node_info_msg(reply);
    if (!is_known) return {Answer::refused, "Slurm does not show the node"};
    if (!present.empty() && !present.starts_with(drain_prefix))
        return {Answer::kept_reason, present};

    update_node_msg_t update{};
    slurm_init_update_node_msg(&update);
    update.node_names = node.data();
    update.node_state = NODE_STATE_DRAIN;
    update.reason = reason.data();
    if (slurm_update_node(&update) == SLURM_SUCCESS) return {Answer::drained};
    const bool lacks_privilege = errno == ESLURM_USER_ID_MISSING || errno == ESLURM_ACCESS_DENIED;
    return {Answer::refused,
            lacks_privilege ? "this user may not drain nodes" : slurm_strerror(errno)};
}

}  // namespace daisyflow::libslurm
