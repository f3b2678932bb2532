// Keeps concurrent cases from writing the same files. Each task works in its own copy of the
// workspace. If that is not possible, the run's tasks take turns.
#pragma once

#include "submit/plan_and_create_run.h"

namespace daisyflow {

// The plan's partitions must be known. If its tasks take turns although they could otherwise run
// side by side, the reason is added to `notes`.
void avoid_file_conflicts(PreparedRun& prepared, Strings& notes);

}  // namespace daisyflow
