// Reading the pipes of a child process without ever blocking.
#pragma once

#include <vector>

#include "process/run_process.h"

namespace daisyflow {

[[nodiscard]] std::vector<int> descriptors_of(const std::vector<PipeReader>& drains);

// Reads at most what a pipe holds, so that a writer which never pauses cannot keep us here.
void read_pipes(const std::vector<PipeReader>& drains);

}  // namespace daisyflow
