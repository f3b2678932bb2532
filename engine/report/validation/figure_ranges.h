// The range of each figure of a validation over its nodes.
#pragma once

#include <vector>

#include "model/run_report.h"
#include "report/footnotes.h"

namespace daisyflow {

// The headings, and a row for each figure that is judged or that a benchmark names under `metrics`.
// The third to fifth columns are numbers, and the second has the marks of `footnotes`. Empty if
// nothing was measured.
[[nodiscard]] std::vector<Strings> figure_ranges(const Report& report, Footnotes& footnotes);

}  // namespace daisyflow
