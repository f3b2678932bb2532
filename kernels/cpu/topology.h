// The cores that this process may use, their caches, and pinning to them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

struct hwloc_topology;

namespace daisyflow::cpu {

// Cores that are measured together.
struct CoreGroup {
    std::string name;                // by the system's numbers: "numa:1", "core:17"
    std::vector<std::size_t> cores;  // as Topology numbers them
    std::optional<unsigned> memory;  // its NUMA domain, where there is a choice
    double sockets = 0;              // its share of a socket's channels: 0.25 under NPS4
    std::string kind;                // of a single core, where a node has several
};

// Seen through the process's cgroup and affinity mask, and so inside the CPUs that Slurm gave.
class Topology {
public:
    Topology();

    [[nodiscard]] std::size_t cores() const { return cpus_.size(); }

    // The operating system's number for the first hardware thread of a core.
    [[nodiscard]] unsigned cpu_of(std::size_t core) const { return cpus_.at(core); }

    // All data caches above the first `count` cores, or above these; 0 if the system does not say.
    [[nodiscard]] std::uint64_t cache_bytes_of(const std::vector<std::size_t>& cores) const;
    [[nodiscard]] std::uint64_t cache_bytes(std::size_t count) const;

    // The sockets that the first `count` cores lie in.
    [[nodiscard]] std::size_t sockets(std::size_t count) const;

    // The first `count` cores in groups. A domain that has only memory is left out.
    [[nodiscard]] std::vector<CoreGroup> domains(std::size_t count) const;
    [[nodiscard]] std::vector<CoreGroup> single_cores(std::size_t count) const;

    // Binds the memory of the calling thread and its future threads to the group's domain.
    void take_memory_from(const CoreGroup& group) const;

    // Keeps the calling thread, and what it starts from now on, on these cores.
    void pin_thread(std::size_t first, std::size_t count) const;
    void unpin_thread() const;

private:
    struct Destroy {
        void operator()(hwloc_topology* topology) const;
    };
    std::unique_ptr<hwloc_topology, Destroy> topology_;
    std::vector<unsigned> cpus_;
};

}  // namespace daisyflow::cpu
