// Runs peak_flops and stream on each device of an inventory, through the kernels' programs.
#pragma once

#include <functional>
#include <string>

#include "hardware/devices/device_list.h"

namespace daisyflow {

// One device at a time, each kernel under a deadline. `announce` hears of each device first.
void measure_devices(DeviceList& device_list,
                     const std::function<void(const NodeDevice&)>& announce);

}  // namespace daisyflow
