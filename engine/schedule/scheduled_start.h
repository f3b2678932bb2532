// One start of a schedule.
#pragma once

#include "schedule/schedule_directory.h"

namespace daisyflow {

// Queues the next starts, and then creates a run unless the previous one is still going. An error
// is recorded and reported through `notify`. The process takes on the schedule's environment. `due`
// is 0 if cron or the user started it, and not Slurm.
[[nodiscard]] ScheduledStart start_scheduled_run(const ScheduleDirectory& directory, double due);

}  // namespace daisyflow
