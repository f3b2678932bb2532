// A device's theoretical peaks: compute units x lanes x clock x 2.
#pragma once

#include <string>

#include "base/named_values.h"
#include "hardware/devices/gpu_architectures.h"
#include "model/processor_specification.h"

namespace daisyflow {

struct DevicePeaks {
    Architecture architecture;
    double clock = 0;     // Hz
    Named<double> rates;  // by metric key; what is not known is absent

    // Why the FLOP/s are only a guess. It is empty if they are not.
    std::string guess;

    // The rates that are not guessed, and that a result may therefore be compared with.
    [[nodiscard]] Named<double> ceilings() const;
};

// The specifications give what the API does not: a memory's bandwidth, and all about a CPU.
[[nodiscard]] DevicePeaks peaks_of(const gpu::Description& device,
                                   const Specifications& known = {});

}  // namespace daisyflow
