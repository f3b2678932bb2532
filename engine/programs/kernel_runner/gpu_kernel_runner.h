// Runs the requested kernel on one device, and reports its results with the device's peaks.
#pragma once

#include "programs/kernel_runner/gpu_program.h"

namespace daisyflow {

[[nodiscard]] KernelReport run_gpu_kernel(const GpuApi& api, const KernelRequest& request,
                                          std::size_t number);

}  // namespace daisyflow
