// The main tables of the text report, which have a row of figures for each case.
#pragma once

#include <string>

#include "model/run_report.h"

namespace daisyflow {

// Each benchmark gets a table, followed by its footnotes and the reasons for missing figures.
[[nodiscard]] std::string text_figure_tables(const Report& report);

}  // namespace daisyflow
