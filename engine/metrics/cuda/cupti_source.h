// The source `cupti`: the hardware counts of any CUDA program's kernels. The driver loads a library
// of ours into the program, in separate passes. A key that is not in the metric catalogue is taken
// as the name of one of the chip's counters.
#pragma once

#include "metrics/source.h"

namespace daisyflow {

[[nodiscard]] Source cupti_source();

}  // namespace daisyflow
