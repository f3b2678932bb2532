// Lists the devices that CUDA or OpenCL sees on this node. A driver can crash or hang, so the
// programs `daisyflow-cuda devices` and `daisyflow-opencl devices` ask it, with a timeout.
#pragma once

#include <string>
#include <vector>

#include "base/environment_variables.h"
#include "kernels/gpu/device_description.h"

namespace daisyflow {

struct ApiDevices {
    std::vector<gpu::Description> devices;
    std::string why_none;

    // The driver is installed but does not work. It is false if there is no driver or no device.
    bool is_fault = false;
};

// `api` is "cuda" or "opencl". The environment, or this process's if it is null, decides which
// devices are visible. A failure of the program is returned, not thrown.
[[nodiscard]] ApiDevices list_devices(const std::string& api,
                                      const Environment* environment = nullptr,
                                      double seconds = 60);

// Encodes the list that those programs print.
[[nodiscard]] std::string encode_device_listing(const ApiDevices& listing);

}  // namespace daisyflow
