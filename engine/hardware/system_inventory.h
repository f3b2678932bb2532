// What /proc and /sys, below system_root(), say of this node's health, as the features of
// `kernel: inventory`. docs/inventory.md lists them.
#pragma once

#include "base/named_values.h"

namespace daisyflow {

// Its processors, memory, firmware and kernel.
[[nodiscard]] Pairs system_features();

[[nodiscard]] Pairs infiniband_features();

}  // namespace daisyflow
