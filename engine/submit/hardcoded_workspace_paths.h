// Finds hard-coded paths that would break in a copy of the workspace. The benchmark would then use
// some files in its copy, and others in a place that all tasks share.
#pragma once

#include <string>

#include "model/run_plan.h"
#include "store/workspace/file_listing.h"

namespace daisyflow {

// Returns a clause that says why the benchmark must run in the original, or an empty string. It
// searches the benchmark's own text and the workspace's scripts that it names.
[[nodiscard]] std::string why_not_movable(const Benchmark& benchmark, const Plan& plan);

// Whether a benchmark with a build may write to the original workspace.
[[nodiscard]] bool may_write_to_source(const Benchmark& benchmark, const Plan& plan);

// Finds a program in the workspace that was compiled with the path of its data, if there is one.
[[nodiscard]] std::string program_with_fixed_path(const FileTree& tree, const Path& workspace);

}  // namespace daisyflow
