// Waits for the filters of a command's output, such as the tee in `exec > >(tee run.log)`. The
// shell does not wait for them, so they outlive the command with its last lines in their pipes.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "process/process_table.h"
#include "process/run_process.h"

namespace daisyflow {

struct LeftoverProcesses {
    std::size_t ended = 0;      // how many processes had to be ended
    double filter_seconds = 0;  // how long the filters ran after the command
    std::string unfinished;     // the name of a filter that had to be ended
};

// Ends what a command left running, except for the `excluded`. A process that reads from a pipe is
// given until `deadline` to finish. The others are ended first, since they may hold that pipe open.
[[nodiscard]] LeftoverProcesses finish_filters(const std::vector<ProcessEntry>& excluded,
                                               const std::vector<PipeReader>& readers,
                                               double deadline);

}  // namespace daisyflow
