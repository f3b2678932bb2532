// Warnings on figures that are missing or start a new series. They stay short for any number.
#pragma once

#include <string>
#include <vector>

#include "model/run_report.h"

namespace daisyflow {

// For the report's missing figures, and for a run in which every case was skipped. These are why a
// check fails.
[[nodiscard]] Strings warnings_of_unmeasured(const Report& report);

// These give an empty text if there is nothing to say.
[[nodiscard]] std::string warning_of_removed(const Report& report);
[[nodiscard]] std::string warning_of_new_series(const Named<Strings>& cases_by_difference);

}  // namespace daisyflow
