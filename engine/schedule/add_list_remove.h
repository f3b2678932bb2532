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

// `branch` is the branch to follow. If it is empty, each start uses the files as they are then.
// These throw InputError or SystemError.
[[nodiscard]] AddedSchedule add_schedule(const std::string& file, const std::string& branch,
                                         bool local);
[[nodiscard]] std::vector<ScheduleState> list_schedules();

// Whether the schedule became due within the last hour and has not started since.
[[nodiscard]] bool is_due(const Schedule& schedule, double now);

// Finds a schedule by its id, its workflow's name or its file.
[[nodiscard]] Schedule find_schedule(const std::string& name, const std::string& branch);
void remove_schedule(const Schedule& schedule);

}  // namespace daisyflow
