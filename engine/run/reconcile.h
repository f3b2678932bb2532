// Turns what the dispatcher says now, and will forget, into facts that stay.
#pragma once

#include <vector>

#include "dispatch/dispatcher.h"
#include "run/survey.h"
#include "store/run_directory.h"

namespace daisyflow {

// The acknowledged jobs that are not known to have ended, by token.
[[nodiscard]] Pairs jobs_to_watch(const Plan& plan, const Facts& facts, const Survey& survey);

// Whether all of a batch's tasks ended some time ago. A controller that has crashed can come back
// taking them to be running, and hold their nodes until their time is up.
[[nodiscard]] bool is_long_over(std::size_t batch, const Facts& facts, const Survey& survey,
                                double now);

// For each claim without an answer: finds its job by the token or by a worker's record, or gives
// it up once nobody can still be submitting it.
void settle_claims(const RunDirectory& directory, const Facts& facts,
                   const std::vector<JobState>& states, double now);

// `facts` must hold no batch that was acknowledged after the poll, or it would seem to have
// vanished; and its records must have been read after the poll.
void record_endings(const RunDirectory& directory, const Facts& facts, const Survey& survey,
                    const std::vector<JobState>& states, Dispatcher& dispatcher);

}  // namespace daisyflow
