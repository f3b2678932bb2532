// Times that are printed in several parts: 1m2.5s, 1 h 5 min, 0:01:02 and Slurm's 1-02:03:04.
#pragma once

#include <optional>

#include "metrics/output/number_parser.h"

namespace daisyflow {

// In seconds; nothing if the captured number is no part of such a time. `is_time` says that the
// workflow declares one. Throws BadOutput if it can be read in two ways.
[[nodiscard]] std::optional<PrintedNumber> read_duration(const Capture& capture, bool is_time);

}  // namespace daisyflow
