// The source `rapl`: the energy counters of the CPU packages and their memory, under
// /sys/class/powercap. They cover the whole node, not one program.
#pragma once

#include <memory>
#include <string>

#include "metrics/meter_interface.h"

namespace daisyflow {

// The cause and the remedy; empty if the counters can be read.
[[nodiscard]] std::string why_no_rapl();

// A counter wraps around within minutes, so it is also read every `interval` seconds.
[[nodiscard]] std::unique_ptr<Meter> make_rapl_meter(double interval = 5);

}  // namespace daisyflow
