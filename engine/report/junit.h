// The report for a CI's view of tests: a test for each case. A confirmed regression fails it.
#pragma once

#include <string>

#include "model/run_report.h"

namespace daisyflow {

[[nodiscard]] std::string junit_report(const Report& report);

}  // namespace daisyflow
