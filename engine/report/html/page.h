// The report for a browser: one file that loads nothing. It is complete without its script, which
// only sorts and filters the tables.
#pragma once

#include <string>

#include "model/run_report.h"

namespace daisyflow {

// Reads the workflow's history, up to this run.
[[nodiscard]] std::string html_report(const Report& report);

}  // namespace daisyflow
