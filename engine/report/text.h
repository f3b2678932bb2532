// The text report, for a terminal.
#pragma once

#include <string>

#include "model/run_report.h"

namespace daisyflow {

[[nodiscard]] std::string text_report(const Report& report);

}  // namespace daisyflow
