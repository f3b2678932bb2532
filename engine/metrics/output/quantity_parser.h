// From captured text to a figure: its whole number, in the unit that the workflow asks for.
#pragma once

#include "base/units.h"
#include "metrics/output/pattern_capture.h"
#include "model/benchmark.h"

namespace daisyflow {

// In the base unit of `extraction`. If that has none, the number is as it was printed, and the
// result has the printed unit unless the pattern allows no other. Throws BadOutput.
[[nodiscard]] Quantity read_quantity(const Capture& capture, const Extraction& extraction);

// The part of the line that the figure is read from, without its unit. Throws BadOutput.
[[nodiscard]] Span span_of_number(const Capture& capture, const Extraction& extraction);

}  // namespace daisyflow
