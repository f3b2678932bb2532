// Reads what /proc and /sys say about this node's health, as the features of `kernel: inventory`.
// docs/inventory.md lists them.
#pragma once

#include "base/named_values.h"

namespace daisyflow {

// The node's processors, memory, firmware and kernel.
[[nodiscard]] Pairs system_features();

[[nodiscard]] Pairs infiniband_features();

}  // namespace daisyflow
