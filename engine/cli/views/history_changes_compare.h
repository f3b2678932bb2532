// What `history`, `changes` and `compare` print, as text or as JSON.
#pragma once

#include <string>
#include <vector>

#include "base/file_streaming.h"
#include "model/run_report.h"
#include "regression/spreadsheet_csv.h"

namespace daisyflow {

void text_history(const std::vector<History>& histories, const Sink& sink);
void json_history(const std::vector<History>& histories, const Sink& sink);

void text_changes(const Sheet& sheet, const Sink& sink);
void json_changes(const Sheet& sheet, const Sink& sink);

void text_comparison(const Report& earlier, const Report& later, const MetricChanges& found,
                     const Sink& sink);
void json_comparison(const Report& earlier, const Report& later, const MetricChanges& found,
                     const Sink& sink);

}  // namespace daisyflow
