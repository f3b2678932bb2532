// The table of report formats.
#pragma once

#include <string>

#include "base/file_streaming.h"
#include "model/run_report.h"

namespace daisyflow {

using Formatter = void (*)(const Report&, const Sink&);

// Throws InputError.
[[nodiscard]] Formatter find_format(const std::string& name);

}  // namespace daisyflow
