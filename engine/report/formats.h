// The table of report formats.
#pragma once

#include <string>

#include "base/streaming.h"
#include "model/report.h"

namespace daisyflow {

using Formatter = void (*)(const Report&, const Sink&);

// Throws InputError.
[[nodiscard]] Formatter find_format(const std::string& name);

}  // namespace daisyflow
