// What daisyflow-count prints for the worker.
#pragma once

#include "base/json.h"
#include "metrics/profiling_pass.h"

namespace daisyflow {

// `memory_volume` is counted in cache lines, which have this size on every x86 and Arm server core.
inline constexpr std::uint64_t modelled_line_bytes = 64;

DAISYFLOW_JSON(Counts, figures, reasons, notes)

}  // namespace daisyflow
