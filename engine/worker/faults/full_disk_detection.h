// Tells a failure for lack of disk space from a fault of the program.
#pragma once

#include "model/result.h"
#include "worker/task_context.h"

namespace daisyflow {

// Makes such a failure `lost`, so that `resume` runs it again.
void mark_lost_if_disk_full(Result& result, const TaskContext& task);

}  // namespace daisyflow
