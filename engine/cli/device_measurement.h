// Runs peak_flops and stream on each device of this node, for `devices --measure`.
#pragma once

#include <functional>
#include <string>

#include "hardware/devices/device_list.h"

namespace daisyflow {

// Measures one device at a time, each kernel under a time limit, and calls `announce` first.
void measure_devices(DeviceList& device_list,
                     const std::function<void(const NodeDevice&)>& announce);

}  // namespace daisyflow
