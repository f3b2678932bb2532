// DAISYFLOW_HOME, where runs live, and their ids.
#pragma once

#include <string>
#include <vector>

#include "store/run_directory.h"

namespace daisyflow {

[[nodiscard]] Path home_directory();
[[nodiscard]] Path runs_directory();

// The folder below which runs have their scratch folders: DAISYFLOW_SCRATCH, else that of the runs.
[[nodiscard]] Path scratch_directory();

// An empty directory whose name is the run's id, like 20261225-020000-3f9a: the time in UTC and
// the fraction of the second, so that ids sort by age.
[[nodiscard]] RunDirectory new_run_directory(double created);

// The oldest first.
[[nodiscard]] std::vector<RunDirectory> all_runs();

// By its whole id, whether or not it is there.
[[nodiscard]] RunDirectory run_directory_of(const std::string& id);

// By id or unique prefix; the latest if that is empty. Throws InputError.
[[nodiscard]] RunDirectory find_run(const std::string& prefix);

}  // namespace daisyflow
