// Finds out why tasks have ended, and stores that before Slurm forgets it.
#pragma once

#include <vector>

#include "dispatch/dispatcher.h"
#include "state/run_state.h"
#include "store/run_directory.h"

namespace daisyflow {

// `records` must contain no batch that was accepted after the poll, or its job would seem to have
// vanished. The workers' records must have been read after the poll.
void record_task_ends(const Plan& plan, const RunDirectory& directory, const RunRecords& records,
                      const RunState& run_state, const std::vector<JobState>& states,
                      Dispatcher& dispatcher);

}  // namespace daisyflow
