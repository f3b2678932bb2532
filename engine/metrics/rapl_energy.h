// The source `rapl`: the energy counters of the CPU packages and their memory, under
// /sys/class/powercap. They cover the whole node, not one program.
#pragma once

#include "metrics/source.h"

namespace daisyflow {

// A counter wraps around within minutes, so the meter also reads it every `interval` seconds.
[[nodiscard]] Source rapl_source(double interval = 5);

}  // namespace daisyflow
