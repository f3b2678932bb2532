// Stores the job states that the dispatcher reports as records, before Slurm forgets them.
#pragma once

#include <vector>

#include "dispatch/dispatcher.h"
#include "state/run_state.h"
#include "store/run_directory.h"

namespace daisyflow {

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

// `records` must contain no batch that was accepted after the poll, or its job would seem to have
// vanished. The workers' records must have been read after the poll.
void record_task_ends(const RunDirectory& directory, const RunRecords& records,
                      const RunState& run_state, const std::vector<JobState>& states,
                      Dispatcher& dispatcher);

}  // namespace daisyflow
