// Threads pinned one to a core, which start together.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

#include "kernels/cpu/topology.h"
#include "kernels/kernel_interface.h"

namespace daisyflow::cpu {

class ThreadTeam {
public:
    // On the first `size` cores, or on these.
    ThreadTeam(const Topology& topology, std::size_t size);
    ThreadTeam(const Topology& topology, std::vector<std::size_t> cores)
        : topology_(&topology), cores_(std::move(cores)) {}

    [[nodiscard]] std::size_t size() const { return cores_.size(); }

    // By the system's number, and for a message: "core 17".
    [[nodiscard]] unsigned cpu_of(std::size_t thread) const {
        return topology_->cpu_of(cores_.at(thread));
    }
    [[nodiscard]] std::string core_of(std::size_t thread) const {
        return "core " + std::to_string(cpu_of(thread));
    }

    // The smallest working set for which the team's caches make no real difference.
    [[nodiscard]] std::uint64_t bytes_past_caches() const;

    // A thread always runs on the same core. Gives the seconds from the first thread's start to the
    // last one's end, and rethrows what a thread threw.
    [[nodiscard]] double time(Region& region,
                              const std::function<void(std::size_t thread)>& work) const;

    void run(const std::function<void(std::size_t thread)>& work) const {
        Region unobserved;
        static_cast<void>(time(unobserved, work));
    }

private:
    const Topology* topology_;
    std::vector<std::size_t> cores_;
};

}  // namespace daisyflow::cpu
