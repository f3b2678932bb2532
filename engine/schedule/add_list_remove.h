// Adding, listing and removing schedules.
#pragma once

#include <string>
#include <vector>

#include "model/schedule.h"

namespace daisyflow {

struct AddedSchedule {
    ScheduleState state;
    bool is_new = false;  // or changed
    Strings notes;
};

// `branch` is one to follow, or empty for the files as they are then. These throw InputError or
// SystemError.
[[nodiscard]] AddedSchedule add_schedule(const std::string& file, const std::string& branch,
                                         bool local);
[[nodiscard]] std::vector<ScheduleState> list_schedules();

// Whether one of its times has come within the last hour, and it has not fired since.
[[nodiscard]] bool is_due(const Schedule& schedule, double now);

// By its id, its workflow's name or its file.
[[nodiscard]] Schedule find_schedule(const std::string& name, const std::string& branch);
void remove_schedule(const Schedule& schedule);

}  // namespace daisyflow
