// The tables of the text report.
#pragma once

#include <string>

#include "model/run_report.h"

namespace daisyflow {

// Each benchmark gets a table, followed by its footnotes and the reasons for missing figures.
[[nodiscard]] std::string text_figure_tables(const Report& report);

// The tables below those: top functions, GPU kernels, and features side by side.
[[nodiscard]] std::string text_details(const Report& report);

}  // namespace daisyflow
