// Locates DAISYFLOW_HOME, and creates and finds the run directories in it.
#pragma once

#include <string>
#include <vector>

#include "store/run_directory.h"

namespace daisyflow {

[[nodiscard]] Path home_directory();
[[nodiscard]] Path runs_directory();

// Returns the parent of the runs' scratch folders: DAISYFLOW_SCRATCH, or else runs_directory().
[[nodiscard]] Path scratch_directory();

// Creates an empty directory named by the run's id, such as 20261225-020000-3f9a. The id is the
// time in UTC with the fraction of the second, so ids sort by age.
[[nodiscard]] RunDirectory new_run_directory(double created);

// Returns the oldest run first.
[[nodiscard]] std::vector<RunDirectory> all_runs();

// Takes a complete id. The directory need not exist.
[[nodiscard]] RunDirectory run_directory_of(const std::string& id);

// Finds a run by its id or a unique prefix, or the latest if that is empty. Throws InputError.
[[nodiscard]] RunDirectory find_run(const std::string& prefix);

}  // namespace daisyflow
