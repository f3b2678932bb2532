// How long to wait, and how much to ask for, after Slurm has deferred a submit.
#pragma once

#include <cstddef>
#include <limits>
#include <string>

#include "model/run_records.h"

namespace daisyflow {

struct Backoff {
    int deferrals = 0;  // of single jobs, in a row, since a task of the run last ended
    double until = 0;   // the wall time of the next try
    // A limit on queued jobs counts every element, so a deferred array is halved.
    std::size_t most_tasks = std::numeric_limits<std::size_t>::max();
    std::string message;  // empty if the last submit was not deferred
};

// The wall time at which a task of the run last ended, or 0.
[[nodiscard]] double last_task_end(const RunRecords& records);

// Work for one partition, account, QOS and reservation meets the same limits, and waits together.
// A task's end frees a place, so deferrals from before `since` cause no wait.
[[nodiscard]] Backoff backoff_of_work(const Plan& plan, const RunRecords& records,
                                      std::size_t shape, double since);
[[nodiscard]] Backoff backoff_of_keepers(const RunRecords& records, double since);

}  // namespace daisyflow
