// Finds and ends the processes that a command leaves running. The worker is a subreaper, so even a
// daemon in its own session becomes the worker's child.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "process/process_table.h"
#include "process/run_process.h"

namespace daisyflow {

void adopt_orphans();

// This process's living children.
[[nodiscard]] std::vector<ProcessEntry> current_children();

// Ends all children except the excluded ones, and returns how many it ended.
std::size_t end_leftovers(const std::vector<ProcessEntry>& excluded);

struct LeftoverProcesses {
    std::size_t ended = 0;      // how many processes had to be ended
    double filter_seconds = 0;  // how long the filters ran after the command
    std::string unfinished;     // the name of a filter that had to be ended
};

// Does the same, but waits for the filters of a command's output, such as the tee in
// `exec > >(tee run.log)`. The shell does not wait for them, so they outlive the command with its
// last lines in their pipes. A process that reads from a pipe is given until `deadline` to finish.
// The others are ended first, since they may hold that pipe open.
[[nodiscard]] LeftoverProcesses finish_filters(const std::vector<ProcessEntry>& excluded,
                                               const std::vector<PipeReader>& readers,
                                               double deadline);

}  // namespace daisyflow
