// Packs builds and cases into job arrays: one for each resource group, with few and full tasks.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "model/run_records.h"
#include "state/run_state.h"

namespace daisyflow {

// Packs the work that is ready, as far as `max_jobs` allows. A partition's cases wait until all its
// builds are settled. A local run has one task at a time, and so does a pinned node.
[[nodiscard]] std::vector<Batch> next_batches(const Plan& plan, const RunRecords& records,
                                              const RunState& run_state);

// Distributes builds or cases over at most `most_tasks` tasks, and sets their time limit.
[[nodiscard]] Batch pack_into_tasks(const Plan& plan, JobPurpose purpose, std::size_t shape,
                                    const std::vector<std::size_t>& indices,
                                    std::size_t most_tasks);

// The batches that a run starts with if all its builds pass.
[[nodiscard]] std::vector<Batch> forecast_batches(const Plan& plan);

// The wait after Slurm deferred the latest batches of a resource group, or the latest keepers.
struct Backoff {
    int deferrals = 0;  // in a row
    double until = 0;   // the wall time of the next try
    std::string message;
};
[[nodiscard]] Backoff backoff_of(const RunRecords& records, JobPurpose purpose, std::size_t shape);

}  // namespace daisyflow
