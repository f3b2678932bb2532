// Whether this node's NVIDIA driver can run this build's CUDA code.
#pragma once

#include <string>

namespace daisyflow::gpu::cuda {

// Its release, and the version of CUDA that it is for.
[[nodiscard]] std::string describe_driver();

// Throws Unsupported if there is no driver or no GPU. A driver that is there but out of order is a
// fault of the node and no reason to skip, so that throws std::runtime_error.
[[nodiscard]] int count_devices();

}  // namespace daisyflow::gpu::cuda
