// A schedule on Slurm, which is a chain of short jobs: the next two times are always queued, so
// that one lost job does not end it, and each job tops the queue up.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/schedule.h"

namespace daisyflow {

[[nodiscard]] std::optional<double> next_due(const Schedule& schedule, double after);

// Has Slurm hold a job for each of the next two times after `after`, and for no other to come.
// Gives the times of its jobs that are running.
std::vector<double> renew_schedule(const Schedule& schedule, double after);

// One that is running sees to itself.
void cancel_jobs_of(const Schedule& schedule);

// The latest time before `before` that has had no firing and has no job any more, with its trouble.
[[nodiscard]] std::optional<ScheduledStart> missed_start(const Schedule& schedule, double before);

// Empty if the next night will come.
[[nodiscard]] std::string why_jobs_have_stalled(const Schedule& schedule);

}  // namespace daisyflow
