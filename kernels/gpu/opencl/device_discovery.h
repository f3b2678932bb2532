// The devices of all platforms, and what each says of itself.
#pragma once

#include <vector>

#include "kernels/gpu/device_description.h"
#include "kernels/gpu/opencl/icd_loader.h"

namespace daisyflow::gpu::opencl {

struct DiscoveredDevice {
    cl_device_id handle = nullptr;
    Description description;
    bool takes_ptx = false;  // NVIDIA's compiler does, inline
};

// As list_devices() of opencl_device.h.
[[nodiscard]] std::vector<DiscoveredDevice> find_devices();

}  // namespace daisyflow::gpu::opencl
