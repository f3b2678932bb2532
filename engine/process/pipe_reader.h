// Reads the pipes of a child process without blocking.
#pragma once

#include <vector>

#include "process/run_process.h"

namespace daisyflow {

[[nodiscard]] std::vector<int> descriptors_of(const std::vector<PipeReader>& readers);

// Reads at most one pipe capacity from each, so that it returns even if a writer never pauses.
void read_pipes(const std::vector<PipeReader>& readers);

}  // namespace daisyflow
