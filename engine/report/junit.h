// The JUnit report, for CI systems. Each case is a test, and a confirmed regression fails it.
#pragma once

#include <string>

#include "model/run_report.h"

namespace daisyflow {

[[nodiscard]] std::string junit_report(const Report& report);

}  // namespace daisyflow
