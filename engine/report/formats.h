// The table of report formats.
#pragma once

#include <string>

#include "model/report.h"

namespace daisyflow {

using Formatter = std::string (*)(const Report&);

// Throws InputError.
[[nodiscard]] Formatter find_format(const std::string& name);

}  // namespace daisyflow
