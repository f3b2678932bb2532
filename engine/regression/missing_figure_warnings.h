// Warnings about figures that are missing or start a new series. Long lists are cut short.
#pragma once

#include <map>
#include <string>

#include "model/run_report.h"

namespace daisyflow {

using CaseGroups = std::map<std::string, Strings>;  // case ids, by what the cases have in common

// These warnings make a check fail: figures are missing, or every case was skipped.
[[nodiscard]] Strings warnings_of_unmeasured(const Report& report);

// Empty if nothing was removed.
[[nodiscard]] std::string warning_of_removed(const Report& report);

// Adds those warnings and one of the new series, and fails a run that is a check and lacks figures.
void warn_of_missing_figures(Report& report, const CaseGroups& cases_by_difference);

}  // namespace daisyflow
