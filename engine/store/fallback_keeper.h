// What takes the place of keeper jobs where a site's rules leave no room for them, or bar them from
// submitting: a process on the submitting machine, and each task when it has done its work.
#pragma once

#include "store/run_directory.h"

namespace daisyflow {

// In the folder of the batches. Once it exists, RunRecords::lacks_keeper is set.
inline constexpr const char* lack_of_keeper_name = "no-keeper";

void start_fallback_keeper(const RunDirectory& directory);

// Tells the fallback keeper and the tasks to move the run forward from now on.
void note_lack_of_keeper(const RunDirectory& directory);

// Takes a step in the job of a task that has done its work, if the run lacks a keeper.
void step_if_no_keeper(const RunDirectory& directory);

// Of the jobs that find the queue full of each other, one stays to submit the next work.
[[nodiscard]] bool claim_last_place(const RunDirectory& directory, const RunRecords& records);

}  // namespace daisyflow
