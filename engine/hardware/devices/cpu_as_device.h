// This node's processors together, as one device whose compute units are its cores.
#pragma once

#include "hardware/devices/gpu_architectures.h"
#include "model/processor_specification.h"

namespace daisyflow {

struct NodeCpu {
    gpu::Description description;  // with the id "cpu"
    Architecture core;
    int threads = 0;

    // Of all cores, from a specification or the system. Otherwise it is only the present one.
    bool has_highest_clock = false;
};

// All that are online, whichever of them this process may use.
[[nodiscard]] NodeCpu describe_node_cpu(const Specifications& known);

}  // namespace daisyflow
