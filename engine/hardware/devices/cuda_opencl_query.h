// The devices that CUDA or OpenCL sees on this node. A driver can crash or hang, so they are asked
// by `daisyflow-cuda devices` and `daisyflow-opencl devices`, under a deadline.
#pragma once

#include <string>
#include <vector>

#include "base/environment_variables.h"
#include "kernels/gpu/device_description.h"

namespace daisyflow {

struct ApiDevices {
    std::vector<gpu::Description> devices;
    std::string why_none;

    // The driver is there but out of order, as against there being none or no device.
    bool is_fault = false;
};

// `api` is "cuda" or "opencl". The environment (null: ours) decides which devices are visible.
// Does not throw for anything that the helper does.
[[nodiscard]] ApiDevices list_devices(const std::string& api,
                                      const Environment* environment = nullptr,
                                      double seconds = 60);

// What those helpers print.
[[nodiscard]] std::string encode_device_listing(const ApiDevices& listing);

}  // namespace daisyflow
