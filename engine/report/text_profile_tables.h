// The tables below a text report's figures: top functions, GPU kernels, and features side by side.
#pragma once

#include <string>

#include "model/run_report.h"

namespace daisyflow {

[[nodiscard]] std::string text_details(const Report& report);

}  // namespace daisyflow
