// This node's GPUs and NPUs as features: what the buses, CUDA, OpenCL and NVML say of each.
#pragma once

#include "base/pairs.h"

namespace daisyflow {

// Each driver is asked by a program of its own, and has `patience` seconds. With 0, none is asked.
[[nodiscard]] Pairs accelerator_features(double patience, bool with_links);

}  // namespace daisyflow
