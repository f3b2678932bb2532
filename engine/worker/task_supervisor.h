// A worker is two processes. The second runs the task. The first only waits, and so is still there
// to end what the task's commands left running when the second is killed.
#pragma once

#include <cstddef>
#include <functional>

#include "store/run_directory.h"

namespace daisyflow {

// Runs `task` in a child process, stops it if the run is deleted, and ends as it ended.
[[nodiscard]] int supervise(const RunDirectory& directory, std::size_t batch,
                            const std::function<int()>& task);

}  // namespace daisyflow
