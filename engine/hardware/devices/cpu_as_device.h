// This node's processors together, as one device whose compute units are its cores.
#pragma once

#include "hardware/devices/theoretical_peaks.h"

namespace daisyflow {

struct NodeCpu {
    gpu::Description description;  // with the id "cpu"
    Architecture core;
    int threads = 0;

    // Whether the clock is the highest for all cores, from a specification or the system. If not,
    // it is only the current clock.
    bool has_highest_clock = false;
};

// Counts all cores that are online, even those that this process may not use.
[[nodiscard]] NodeCpu describe_node_cpu(const Specifications& known);

}  // namespace daisyflow
