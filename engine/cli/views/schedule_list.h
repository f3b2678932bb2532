// Formats schedules as a table, as JSON and as crontab lines.
#pragma once

#include <string>
#include <vector>

#include "model/schedule.h"

namespace daisyflow {

[[nodiscard]] std::string text_schedules(const std::vector<ScheduleState>& states);
[[nodiscard]] std::string json_schedules(const std::vector<ScheduleState>& states,
                                         const std::string& home);

// Returns the crontab lines that start a local schedule.
[[nodiscard]] std::string crontab_of(const Schedule& schedule, const std::string& home);

}  // namespace daisyflow
