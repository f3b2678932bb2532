// Devices through the OpenCL ICD loader, version 1.2 and later.
#pragma once

#include <memory>
#include <vector>

#include "kernels/gpu/device_interface.h"

namespace daisyflow::gpu::opencl {

// Of all platforms, with the GPUs first, so that plain "opencl" is a GPU wherever there is one.
// Never empty: throws Unsupported with the reason where there is no loader, driver or device.
[[nodiscard]] std::vector<Description> list_devices();

[[nodiscard]] std::unique_ptr<Device> open_device(std::size_t number);

}  // namespace daisyflow::gpu::opencl
