// Runs a schedule on Slurm as a chain of short jobs. The next two starts are always queued, so that
// one lost job does not end the chain, and each job refills the queue.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/schedule.h"
#include "schedule/schedule_directory.h"

namespace daisyflow {

// The two queued starts, a running one, and a task.
inline constexpr const char* needs_room = "; a schedule needs room for four jobs in the queue";

[[nodiscard]] std::optional<double> next_due(const Schedule& schedule, double after);

// Queues a job for each of the next two due times after `after`, and cancels any other future job.
// Returns the due times of the schedule's running jobs.
std::vector<double> renew_schedule(const Schedule& schedule, double after);

// Cancels the pending jobs. A running one ends by itself.
void cancel_jobs_of(const Schedule& schedule, const ScheduleDirectory::Jobs& recorded);

// Returns the latest due time before `before` that has neither a start nor a job, with the reason.
[[nodiscard]] std::optional<ScheduledStart> missed_start(const Schedule& schedule, double before);

// Returns an empty string if the next start will happen.
[[nodiscard]] std::string why_jobs_have_stalled(const Schedule& schedule);

// Tries whether a start would find room beside the queued ones. Returns an empty string if so.
[[nodiscard]] std::string why_queue_is_too_small(const Schedule& schedule);

}  // namespace daisyflow
