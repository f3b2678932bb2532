// Chooses the logs of a run that `logs` prints.
#pragma once

#include <string>

#include "model/run_report.h"

namespace daisyflow {

// Returns the ids and files of the logs that match the pattern, or of all logs if it is empty.
// Throws InputError.
[[nodiscard]] Pairs select_logs(const Report& report, const std::string& pattern);

}  // namespace daisyflow
