// The filters that a command's output passes through, as after `exec > >(tee run.log)`. No shell
// waits for them, so they outlive the command with its last lines still in their pipes.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "process/process_table.h"
#include "process/run_process.h"

namespace daisyflow {

struct LeftoverProcesses {
    std::size_t ended = 0;      // processes that were no filters, or did not finish
    double filter_seconds = 0;  // for which the filters went on
    std::string unfinished;     // the name of a filter that had to be ended
};

// Ends what a command left running, except for the `excluded`. A process that reads from a pipe is
// given until `deadline` to finish. The others go first, since they may hold that pipe open.
[[nodiscard]] LeftoverProcesses finish_filters(const std::vector<ProcessEntry>& excluded,
                                               const std::vector<PipeReader>& drains,
                                               double deadline);

}  // namespace daisyflow
