// The PCI Express links of GPUs and NPUs. An idle GPU narrows and slows its link to save power, so
// one whose link is not at its best is given work, and the link is read meanwhile.
#pragma once

#include <vector>

#include "hardware/devices/device_list.h"

namespace daisyflow {

// The load takes a few seconds, and has `timeout` seconds in all. Throws WrongResult.
[[nodiscard]] Pairs accelerator_links(const std::vector<NodeDevice>& devices, double timeout);

}  // namespace daisyflow
