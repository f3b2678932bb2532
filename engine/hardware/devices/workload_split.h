// How to divide a workload among a node's CPU and GPUs so that all finish together.
#pragma once

#include "hardware/devices/device_list.h"

namespace daisyflow {

struct WorkloadSplit {
    Named<double> shares;  // by device id; they add up to 1, or there are none
    Pairs left_out;        // the devices that have no share, with the reason
    bool is_guess = false;
};

// Divides work that is limited by the rate `key`. The shares follow the measured rates if the list
// has them, and otherwise the peaks. Hardware that several APIs see counts once, at its best rate.
[[nodiscard]] WorkloadSplit split_by(const std::string& key, const DeviceList& device_list);

}  // namespace daisyflow
