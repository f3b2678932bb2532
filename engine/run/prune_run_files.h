// `prune`: frees the disk of what finished runs, and submits that were cut off, no longer need.
#pragma once

#include <cstdint>

#include "store/run_directory.h"

namespace daisyflow {

// Removes a finished run's copies of the sources, its environments and what its builds made. Gives
// their bytes.
std::uintmax_t prune_run(const RunDirectory& directory);

// Removes what a `submit` left that was killed while it copied the workspace. Gives its bytes.
std::uintmax_t prune_unfinished_submits();

}  // namespace daisyflow
