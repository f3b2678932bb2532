// Keeps cases that run at once from writing the same files. Each task works in a copy of its own;
// where that cannot be, the run's tasks take turns.
#pragma once

#include "model/run_plan.h"

namespace daisyflow {

// Decides that for a plan whose partitions are known. Gives the reason why its tasks take turns, as
// a sentence for the user; empty if they do not have to, or if it has only one at a time anyway.
[[nodiscard]] std::string avoid_file_conflicts(Plan& plan);

}  // namespace daisyflow
