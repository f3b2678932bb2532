// The members of Topology that divide its cores into NUMA domains, and tell their kinds.
#include <hwloc.h>

#include <algorithm>
#include <map>
#include <set>

#include "kernels/cpu/topology.h"

namespace daisyflow::cpu {
namespace {

// Takes the first of the nearest domains, because HBM and CXL come after a processor's own DRAM.
hwloc_obj_t domain_above(hwloc_obj_t place) {
    while (place->memory_arity == 0) place = place->parent;
    hwloc_obj_t memory = place->memory_first_child;
    while (memory->type != HWLOC_OBJ_NUMANODE) memory = memory->memory_first_child;
    return memory;
}

hwloc_obj_t non_memory_parent(hwloc_obj_t memory) {
    while (hwloc_obj_type_is_memory(memory->type) != 0) memory = memory->parent;
    return memory;
}

// NPS and SNC give each domain of a socket the same number of its channels.
double sockets_of(hwloc_topology_t topology, hwloc_obj_t domain) {
    hwloc_obj_t holder = non_memory_parent(domain);
    hwloc_obj_t socket = hwloc_get_ancestor_obj_by_type(topology, HWLOC_OBJ_PACKAGE, holder);
    if (socket == nullptr) {
        return std::max(
            1, hwloc_get_nbobjs_inside_cpuset_by_type(topology, holder->cpuset, HWLOC_OBJ_PACKAGE));
    }
    double siblings = 0;
    for (hwloc_obj_t other = hwloc_get_obj_by_depth(topology, holder->depth, 0); other != nullptr;
         other = other->next_cousin) {
        if (other->memory_arity > 0 &&
            hwloc_get_ancestor_obj_by_type(topology, HWLOC_OBJ_PACKAGE, other) == socket)
            ++siblings;
    }
    return 1 / siblings;
}

// By hardware thread; empty if all are alike. That a few cores boost higher makes no other kind.
std::map<unsigned, std::string> kinds_of(hwloc_topology_t topology) {
    std::map<unsigned, std::string> kinds;
#if HWLOC_API_VERSION >= 0x00020400
#ifdef __x86_64__
    const std::string info_name = "CoreType";
#else
    const std::string info_name = "LinuxCapacity";
#endif
    const std::unique_ptr<hwloc_bitmap_s, void (*)(hwloc_bitmap_t)> cpus(hwloc_bitmap_alloc(),
                                                                         hwloc_bitmap_free);
    std::set<std::string> names;
    for (int kind = 0; kind < hwloc_cpukinds_get_nr(topology, 0); ++kind) {
        unsigned count = 0;
        hwloc_info_s* infos = nullptr;
        hwloc_cpukinds_get_info(topology, kind, cpus.get(), nullptr, &count, &infos, 0);
        for (unsigned i = 0; i < count; ++i) {
            if (infos[i].name != info_name) continue;
            const std::string name =
                (info_name == "CoreType" ? "" : "capacity ") + std::string(infos[i].value);
            names.insert(name);
            for (int cpu = hwloc_bitmap_first(cpus.get()); cpu >= 0;
                 cpu = hwloc_bitmap_next(cpus.get(), cpu))
                kinds[cpu] = name;
        }
    }
    if (names.size() < 2) kinds.clear();
#endif
    return kinds;
}

}  // namespace

std::vector<CoreGroup> Topology::domains(std::size_t count) const {
    std::map<unsigned, CoreGroup> by_number;
    std::set<hwloc_obj_t> with_cores;
    for (std::size_t core = 0; core < cores(); ++core) {
        hwloc_obj_t domain =
            domain_above(hwloc_get_pu_obj_by_os_index(topology_.get(), cpu_of(core)));
        with_cores.insert(domain);
        if (core >= count) continue;
        CoreGroup& group = by_number[domain->os_index];
        group.name = "numa:" + std::to_string(domain->os_index);
        group.cores.push_back(core);
        group.sockets = sockets_of(topology_.get(), domain);
        if (domain->attr->numanode.local_memory > 0) group.memory = domain->os_index;
    }
    std::vector<CoreGroup> groups;
    for (auto& [number, group] : by_number) {
        // A Raspberry Pi's kernel cuts its one memory into domains that all have every core.
        if (with_cores.size() == 1) group.memory.reset();
        groups.push_back(std::move(group));
    }
    return groups;
}

std::vector<CoreGroup> Topology::single_cores(std::size_t count) const {
    auto kinds = kinds_of(topology_.get());
    std::vector<CoreGroup> groups;
    for (const CoreGroup& domain : domains(count)) {
        for (const std::size_t core : domain.cores) {
            groups.push_back({.name = "core:" + std::to_string(cpu_of(core)),
                              .cores = {core},
                              .memory = domain.memory,
                              .kind = kinds[cpu_of(core)]});
        }
    }
    std::ranges::sort(groups, {}, [this](const CoreGroup& one) { return cpu_of(one.cores[0]); });
    return groups;
}

void Topology::take_memory_from(const CoreGroup& group) const {
    hwloc_obj_t domain =
        group.memory ? hwloc_get_numanode_obj_by_os_index(topology_.get(), *group.memory) : nullptr;
    const int flags = HWLOC_MEMBIND_THREAD | HWLOC_MEMBIND_BYNODESET;
    // Without the binding a domain that is full of cached files would hand out its neighbour's.
    if (domain != nullptr && hwloc_set_membind(topology_.get(), domain->nodeset, HWLOC_MEMBIND_BIND,
                                               flags | HWLOC_MEMBIND_STRICT) == 0)
        return;
    // If binding is refused, pages are still placed near the thread that first writes them.
    hwloc_set_membind(topology_.get(), hwloc_topology_get_topology_nodeset(topology_.get()),
                      HWLOC_MEMBIND_DEFAULT, flags);
}

}  // namespace daisyflow::cpu
