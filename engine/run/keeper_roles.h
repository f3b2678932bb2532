// What each kind of keeper process does for a run.
#pragma once

#include "store/run_directory.h"

namespace daisyflow {

// Reads the plan for a process that runs in one of the run's jobs. That must use the slurm.conf of
// its own node, where the submitter's path may not exist.
[[nodiscard]] Plan read_plan_in_job(const RunDirectory& directory);

// Follows a local run to its end.
void keep_locally(const RunDirectory& directory);

// Takes a step in a keeper job, and leaves once something else will take the next.
void keep_as_job(const RunDirectory& directory);

// The same in a job that is there for something else: a task that has done its work in a run that
// lacks a keeper, or the start of a schedule.
void keep_after_task(const RunDirectory& directory);
void keep_after_scheduled_start(const RunDirectory& directory);

// Stays on the submitting machine until a keeper job has shown that nodes can submit, and follows
// the run if they cannot. If the run has an owner, it first waits for that to exit.
void keep_as_fallback(const RunDirectory& directory);

}  // namespace daisyflow
