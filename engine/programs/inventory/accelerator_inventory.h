// This node's GPUs and NPUs as features: what the buses, CUDA, OpenCL and NVML say of each.
#pragma once

#include "base/named_values.h"

namespace daisyflow {

// Each driver is asked by a program of its own, and has `timeout` seconds. With 0, none is asked.
[[nodiscard]] Pairs accelerator_features(double timeout, bool with_links);

}  // namespace daisyflow
