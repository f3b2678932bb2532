// Packs builds and cases into job arrays: one for each resource group, with few and full tasks.
#pragma once

#include <cstddef>
#include <vector>

#include "model/run_records.h"
#include "state/run_state.h"

namespace daisyflow {

// Packs the work that is ready, as far as `max_jobs` allows. Everything waits for the `prepare`
// steps, a partition's cases until all its builds are settled, and `finish` for all cases. A local
// run has one task at a time, and so does a pinned node. Where the cluster has no arrays, and for
// the targets in `without_arrays`, each task is a batch of its own.
[[nodiscard]] std::vector<Batch> next_batches(const Plan& plan, const RunRecords& records,
                                              const RunState& run_state,
                                              const std::vector<std::size_t>& without_arrays = {});

// Distributes builds or cases over at most `most_tasks` tasks, and sets their time limit.
[[nodiscard]] Batch pack_into_tasks(const Plan& plan, JobPurpose purpose, std::size_t shape,
                                    const std::vector<std::size_t>& indices,
                                    std::size_t most_tasks);

// The batches of a run in which everything passes, in order. Cases that wait for their needs may
// be packed into fewer or more.
[[nodiscard]] std::vector<Batch> forecast_batches(const Plan& plan);

}  // namespace daisyflow
