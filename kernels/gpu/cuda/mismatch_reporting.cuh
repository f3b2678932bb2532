// How a check on the device reports a wrong element.
#pragma once

#include "kernels/gpu/launch_arguments.h"

namespace daisyflow::gpu::cuda {

__device__ inline void report_mismatch(Mismatches* mismatches, std::uint64_t element) {
    // It stops counting long before it could wrap around to zero.
    if (*static_cast<volatile std::uint32_t*>(&mismatches->count) >= 1U << 30U) return;
    if (atomicAdd(&mismatches->count, 1) == 0) mismatches->element = element;
}

}  // namespace daisyflow::gpu::cuda
