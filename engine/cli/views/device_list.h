// A node's devices, their peaks and the split of a workload, for a terminal and as JSON.
#pragma once

#include <string>

#include "hardware/devices/device_list.h"

namespace daisyflow {

[[nodiscard]] std::string text_devices(const DeviceList& device_list);
[[nodiscard]] std::string json_devices(const DeviceList& device_list);

}  // namespace daisyflow
