// A task: one worker process that does its share of a batch, one piece after the other.
#pragma once

#include <cstddef>

#include "store/run_directory.h"

namespace daisyflow {

// Gives the worker's exit status.
[[nodiscard]] int run_task(const RunDirectory& directory, std::size_t batch, std::size_t task);

}  // namespace daisyflow
