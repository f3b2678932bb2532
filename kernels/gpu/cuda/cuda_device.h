// Devices through the CUDA runtime, which is linked statically and finds the driver by itself.
#pragma once

#include <memory>
#include <vector>

#include "kernels/gpu/device_interface.h"

namespace daisyflow::gpu::cuda {

// Never empty: throws Unsupported with the reason where there is no driver or no device.
[[nodiscard]] std::vector<Description> list_devices();

// Makes it the calling thread's current device. Its work goes to the default stream.
[[nodiscard]] std::unique_ptr<Device> open_device(std::size_t number);

}  // namespace daisyflow::gpu::cuda
