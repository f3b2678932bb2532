#include "run/validation_draft.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/hostlist.h"
#include "base/installation.h"
#include "base/suggestion.h"
#include "base/text.h"
#include "dispatch/slurm.h"
#include "run/drain_limit.h"
#include "run/file_sharing.h"
#include "run/submission.h"
#include "workflow/site_check.h"

namespace daisyflow {
namespace {

// A partition's passes are shared by whoever validates it, from whichever folder.
constexpr const char* history_project = "validation";

LoadedWorkflow load_acceptance(const std::string& name, bool& is_shipped) {
    std::error_code error;
    is_shipped = name.empty() || (!std::filesystem::is_regular_file(name, error) &&
                                  name.find_first_of("/.") == std::string::npos);
    if (!is_shipped) return load_workflow(name);
    LoadedWorkflow loaded = load_workflow(shipped_workflow(name.empty() ? "validate" : name));
    loaded.site = load_site(".");
    return loaded;
}

std::vector<ClusterNode> chosen_nodes(const std::string& hostlist,
                                      const ClusterPartition& partition) {
    std::vector<ClusterNode> nodes = partition.nodes;
    if (nodes.empty())
        throw InputError(
            fmt::format("partition '{}' has no nodes; choose another", partition.name));
    if (hostlist.empty()) return nodes;
    Strings named;
    try {
        named = parse_hostlist(hostlist);
    } catch (const InputError& error) {
        throw InputError(std::string("--nodes: ") + error.what());
    }
    std::set<std::string> unknown(named.begin(), named.end());
    std::erase_if(nodes, [&](const ClusterNode& node) { return unknown.erase(node.name) == 0; });
    if (unknown.empty() && !nodes.empty()) return nodes;
    Strings known;
    for (const ClusterNode& node : partition.nodes) known.push_back(node.name);
    throw InputError(fmt::format(
        "--nodes: partition '{}' has no node {}; choose among {}", partition.name,
        unknown.empty() ? "'" + hostlist + "'"
                        : shortened(format_hostlist({unknown.begin(), unknown.end()}), 200),
        format_hostlist(known)));
}

Strings reserved_among(const std::vector<ClusterNode>& nodes, const std::string& name,
                       const Cluster& cluster) {
    if (name.empty()) return {};
    const auto reservation = std::ranges::find(cluster.reservations, name, &Reservation::name);
    if (reservation == cluster.reservations.end()) {
        Strings known;
        for (const Reservation& other : cluster.reservations) known.push_back(other.name);
        throw InputError(fmt::format("--reservation: Slurm shows no reservation '{}'; {}", name,
                                     known.empty() ? "create it with `scontrol create reservation`"
                                                   : suggestion(name, known)));
    }
    const Strings listed = parse_hostlist(reservation->nodes);
    const std::set<std::string> members(listed.begin(), listed.end());
    Strings reserved;
    for (const ClusterNode& node : nodes) {
        if (members.contains(node.name)) reserved.push_back(node.name);
    }
    if (!reserved.empty()) return reserved;
    throw InputError(
        fmt::format("--reservation: '{}' holds {}, and none of the nodes to validate; name other "
                    "nodes, or another reservation",
                    name, reservation->nodes.empty() ? "no node" : reservation->nodes));
}

void refuse_cluster_flags(const ValidationOrder& order) {
    for (const auto& [flag, is_given] : Named<bool>{{"--nodes", !order.nodes.empty()},
                                                    {"--reservation", !order.reservation.empty()},
                                                    {"--drain", order.drains}}) {
        if (is_given)
            throw InputError(flag +
                             " needs Slurm, and this validates only this machine; remove it, or "
                             "run on a login node without --local");
    }
}

Selection select_this_machine(const ValidationOrder& order, const Site& site) {
    refuse_cluster_flags(order);
    if (order.partition != local_partition && site.find(order.partition) == nullptr) {
        Strings known{local_partition};
        for (const Partition& partition : site.partitions) known.push_back(partition.name);
        throw InputError(fmt::format("unknown partition '{}': it is not in {}; {}", order.partition,
                                     partitions_file_name, suggestion(order.partition, known)));
    }
    return {.local = true, .validation = Validation{order.partition}};
}

Selection select_nodes(const ValidationOrder& order, const Cluster& cluster) {
    // One that is only planned is just what gets validated.
    if (const auto problem = partition_problem(order.partition, {}, &cluster); !problem.empty())
        throw InputError(problem);
    const auto nodes = chosen_nodes(order.nodes, *cluster.find(order.partition));
    return {.partitions = {order.partition},
            .nodes = {{order.partition, nodes}},
            .validation = Validation{.partition = order.partition,
                                     .reservation = order.reservation,
                                     .reserved = reserved_among(nodes, order.reservation, cluster),
                                     .drains = order.drains,
                                     .drain_at_most = order.drain_at_most}};
}

void describe_partition(Site& site, Validation& validation, Strings& notes) {
    const auto described =
        std::ranges::find(site.partitions, validation.partition, &Partition::name);
    if (described == site.partitions.end()) return;
    described->planned = false;
    validation.outfit = described->outfit;
    notes.push_back(
        fmt::format("The nodes are held against '{}' in {}.", described->name, site.file));
}

}  // namespace

Drafts draft_validation(ValidationOrder order) {
    if (!order.drain_at_most.empty()) {
        static_cast<void>(drain_limit(order.drain_at_most, 0));
        if (!order.drains)
            throw InputError("--drain-at-most limits --drain; add --drain, or remove it");
    }
    Drafts drafts;
    if (!order.local && order.partition != local_partition && !slurm_is_configured())
        drafts.notes.emplace_back("No Slurm is configured, so this validates only this machine.");
    order.local = order.local || order.partition == local_partition || !slurm_is_configured();
    if (order.partition.empty() && !order.local)
        throw InputError("name the partition to validate, or use --local for this machine");
    if (order.partition.empty()) order.partition = local_partition;

    bool is_shipped = false;
    Draft& draft = drafts.runs.emplace_back(Draft{load_acceptance(order.workflow, is_shipped)});
    drafts.errors = draft.source.errors();
    if (!drafts.errors.empty()) return drafts;
    std::optional<Cluster> cluster;
    if (!order.local) cluster = SlurmDispatcher(slurm_conf_path()).describe();
    Site& site = draft.source.site.site;
    Selection selection =
        cluster ? select_nodes(order, *cluster) : select_this_machine(order, site);
    // Another site's partition may bear one of the names in the file that comes with daisyflow.
    if (cluster && site.file == installed_partitions_file() && !site.cluster.empty() &&
        site.cluster != cluster->name)
        site.partitions.clear();
    describe_partition(site, *selection.validation, drafts.notes);

    Plan& plan = draft.plan =
        draft_plan(draft.source, std::move(selection), cluster ? &*cluster : nullptr);
    drafts.errors = draft.source.errors();
    if (!drafts.errors.empty()) return drafts;
    if (plan.cases.empty())
        throw InputError(
            fmt::format("every benchmark of {} names other partitions than '{}'; add it there, or "
                        "choose another workflow",
                        plan.file, order.partition));
    if (is_shipped) plan.workspace = Path(plan.file).parent_path();
    plan.lineage = {history_project, plan.workflow, order.partition};
    plan.node_wait = order.wait.value_or(plan.node_wait);
    if (cluster) fit_plan(plan, draft.source, *cluster);
    if (std::string note = separate_files(plan); !note.empty())
        drafts.notes.push_back(std::move(note));
    for (auto& warning : draft.source.diagnostics.warnings())
        drafts.notes.push_back(std::move(warning));
    return drafts;
}

}  // namespace daisyflow
