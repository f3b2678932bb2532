// Which of a run's logs `logs` prints.
#pragma once

#include <string>

#include "model/run_report.h"

namespace daisyflow {

// The ids and files of the logs that the pattern names; of all, if it is empty. Throws InputError.
[[nodiscard]] Pairs select_logs(const Report& report, const std::string& pattern);

}  // namespace daisyflow
