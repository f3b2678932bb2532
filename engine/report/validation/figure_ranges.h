// The range of each figure of a validation over its nodes.
#pragma once

#include <vector>

#include "model/run_report.h"
#include "report/footnotes.h"

namespace daisyflow {

// Returns the headings, then a row for each figure that is judged or is named under `metrics`, or
// nothing if nothing was measured. The second column has the marks of `footnotes`, and the next
// three are numbers.
[[nodiscard]] std::vector<Strings> figure_ranges(const Report& report, Footnotes& footnotes);

}  // namespace daisyflow
