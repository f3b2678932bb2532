// The report for a browser: one file that loads nothing. It is complete without its script, which
// only sorts and filters the tables.
#pragma once

#include <string>

#include "model/run_report.h"

namespace daisyflow {

// The page has history charts only if load_history has been called on the report.
[[nodiscard]] std::string html_report(const Report& report);

}  // namespace daisyflow
