// A worker is two processes. The child runs the task. The parent only waits, so that it can still
// end the commands' leftover processes if the child is killed.
#pragma once

#include <cstddef>
#include <functional>

#include "store/run_directory.h"

namespace daisyflow {

// Runs `task` in a child process, stops it if the run is deleted, and exits as the child did.
[[nodiscard]] int supervise(const RunDirectory& directory, std::size_t batch,
                            const std::function<int()>& task);

}  // namespace daisyflow
