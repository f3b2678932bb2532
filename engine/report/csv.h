// Reports and histories for a spreadsheet: a row for each figure, with numbers in base units.
#pragma once

#include <vector>

#include "base/file_streaming.h"
#include "model/run_report.h"

namespace daisyflow {

void csv_report(const Report& report, const Sink& sink);
void csv_history(const std::vector<History>& histories, const Sink& sink);

}  // namespace daisyflow
