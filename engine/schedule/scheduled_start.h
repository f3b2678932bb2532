// One night of a schedule.
#pragma once

#include "schedule/schedule_directory.h"

namespace daisyflow {

// Queues the coming nights, and then starts this one's run unless the last is still going. Whatever
// keeps the night from its run is recorded, and told through `notify`. The process takes on the
// schedule's environment. `due` is 0 when it is not Slurm that fires.
[[nodiscard]] ScheduledStart start_scheduled_run(const ScheduleDirectory& directory, double due);

}  // namespace daisyflow
