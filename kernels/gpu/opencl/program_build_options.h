// The text of the .cl files, and the compiler options that make one launch's program of it.
#pragma once

#include <string>

#include "kernels/gpu/launch_arguments.h"
#include "kernels/gpu/opencl/device_discovery.h"

namespace daisyflow::gpu::opencl {

struct Program {
    const char* source;
    std::string options;
};

[[nodiscard]] Program program_for(const DiscoveredDevice& device, const ArithmeticLaunch& launch);
[[nodiscard]] Program program_for(const DiscoveredDevice& device, const StreamLaunch& launch);

}  // namespace daisyflow::gpu::opencl
