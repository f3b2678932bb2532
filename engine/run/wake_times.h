// When a run needs a step although none of its jobs has ended. Times are wall times, and infinite
// if there is no such time.
#pragma once

#include "state/run_state.h"

namespace daisyflow {

// The next time at which a wait of the run is over: for a node, for late records, or for a submit
// that got no answer.
[[nodiscard]] double end_of_next_wait(const Plan& plan, const RunRecords& records,
                                      const RunState& run_state, double now);

// When to look for a change that ends no job, such as a drained node or a free place in the queue.
// The longer nothing has happened in the run, the later this is.
[[nodiscard]] double next_look(const Plan& plan, const RunRecords& records, double now);

}  // namespace daisyflow
