// Turns what the dispatcher says now, and will forget, into facts that stay.
#pragma once

#include <vector>

#include "dispatch/dispatcher.h"
#include "state/run_state.h"
#include "store/run_directory.h"

namespace daisyflow {

// The acknowledged jobs that are not known to have ended, by token.
[[nodiscard]] Pairs jobs_to_watch(const Plan& plan, const RunRecords& records,
                                  const RunState& run_state);

// Whether all of a batch's tasks ended some time ago. A controller that has crashed can come back
// taking them to be running, and hold their nodes until their time is up.
[[nodiscard]] bool ended_long_ago(std::size_t batch, const RunRecords& records,
                                  const RunState& run_state, double now);

// For each claim without an answer: finds its job by the token or by a worker's record, or gives
// it up once nobody can still be submitting it.
void resolve_unanswered_submits(const RunDirectory& directory, const RunRecords& records,
                                const std::vector<JobState>& states, double now);

// `records` must hold no batch that was acknowledged after the poll, or it would seem to have
// vanished; and its records must have been read after the poll.
void record_task_ends(const RunDirectory& directory, const RunRecords& records,
                      const RunState& run_state, const std::vector<JobState>& states,
                      Dispatcher& dispatcher);

}  // namespace daisyflow
