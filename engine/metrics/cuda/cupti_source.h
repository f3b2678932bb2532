// The source `cupti`: what the kernels of any CUDA program did, counted by a library that the
// driver loads into the program in passes of its own.
#pragma once

#include <string>

#include "base/environment_variables.h"
#include "base/named_values.h"
#include "metrics/profiling_pass.h"

namespace daisyflow {

// Empty if a program with this environment can read the GPU's counters here, else the cause and
// the remedy. It takes about a second where there is a GPU.
[[nodiscard]] std::string why_no_cupti(const Environment& environment);

// The keys come without "cuda:::"; one outside the catalogue is the name of a counter of the chip.
// `gpu_time` and the calls and times of the profile need no permission for counters.
[[nodiscard]] Counts count_with_cupti(const Strings& keys, const PassTarget& target);

}  // namespace daisyflow
