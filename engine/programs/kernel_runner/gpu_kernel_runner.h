// From a request to a kernel on one device, and to its report beside the device's peaks.
#pragma once

#include "programs/kernel_runner/gpu_program.h"

namespace daisyflow {

[[nodiscard]] KernelReport run_gpu_kernel(const GpuApi& api, const KernelRequest& request,
                                          std::size_t number);

}  // namespace daisyflow
