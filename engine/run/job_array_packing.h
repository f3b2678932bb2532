// Which batches to submit next: one array for each resource shape, of few and full tasks.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "model/run_records.h"
#include "state/run_state.h"

namespace daisyflow {

// What is ready and in no task, as far as `max_jobs` leaves room. A partition's cases wait until
// all its builds are settled, and a local run has one task at a time, as has a node that tasks are
// pinned to.
[[nodiscard]] std::vector<Batch> next_batches(const Plan& plan, const RunRecords& records,
                                              const RunState& run_state);

// Deals builds or cases out to at most `most_tasks` tasks, and sets their time limit.
[[nodiscard]] Batch pack_into_tasks(const Plan& plan, JobPurpose purpose, std::size_t shape,
                                    const std::vector<std::size_t>& indices,
                                    std::size_t most_tasks);

// The batches that a run starts with if all its builds pass.
[[nodiscard]] std::vector<Batch> forecast_batches(const Plan& plan);

// Slurm has put off a shape's latest batches. A keeper counts as a shape of its own.
struct Backoff {
    int deferrals = 0;  // in a row
    double until = 0;   // the wall time of the next try
    std::string message;
};
[[nodiscard]] Backoff backoff_of(const RunRecords& records, JobPurpose purpose, std::size_t shape);

}  // namespace daisyflow
