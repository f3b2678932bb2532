// Matches a run's batches with the jobs that the dispatcher reports.
#pragma once

#include <vector>

#include "dispatch/dispatcher.h"
#include "state/run_state.h"
#include "store/run_directory.h"

namespace daisyflow {

// Seconds after its claim by which a submit has reached Slurm: the first if its claimant is known
// to be done, the second otherwise. A job that arrives even later finds its batch abandoned.
inline constexpr double submit_settled_after = 10;
inline constexpr double submit_stale_after = 150;

// Returns the accepted jobs that are not known to have ended, by token.
[[nodiscard]] Pairs jobs_to_watch(const Plan& plan, const RunRecords& records,
                                  const RunState& run_state);

// Tells whether all of a batch's tasks ended some time ago. A controller that restarts after a
// crash may believe that they still run, and hold their nodes until their time limit.
[[nodiscard]] bool ended_long_ago(std::size_t batch, const RunRecords& records,
                                  const RunState& run_state, double now);

// For each claimed batch without a submit result, this finds the job by its token or by a worker's
// record. It abandons the batch once no process can still be submitting it.
void resolve_unanswered_submits(const RunDirectory& directory, const RunRecords& records,
                                const std::vector<JobState>& states, double now);

}  // namespace daisyflow
