// Runs one task of a batch: its cases or builds in order, with a record of each result.
#pragma once

#include <cstddef>

#include "store/run_directory.h"

namespace daisyflow {

// Returns the worker's exit status.
[[nodiscard]] int run_task(const RunDirectory& directory, std::size_t batch, std::size_t task);

}  // namespace daisyflow
