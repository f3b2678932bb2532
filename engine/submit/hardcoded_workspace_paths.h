// Paths that would not follow a benchmark into a copy of its workspace. It would then reach some of
// its files in the copy, and others in a place that all tasks share.
#pragma once

#include <string>

#include "model/run_plan.h"
#include "store/workspace/file_listing.h"

namespace daisyflow {

// Why the benchmark has to work in the original, as a clause; empty if it need not. This looks at
// its own text, and at the scripts of the workspace that it names.
[[nodiscard]] std::string why_not_movable(const Benchmark& benchmark, const Plan& plan);

// Whether a benchmark with a build may write to the original workspace.
[[nodiscard]] bool may_write_to_source(const Benchmark& benchmark, const Plan& plan);

// A program in the workspace that was compiled with the path of its data; empty if there is none.
[[nodiscard]] std::string program_with_fixed_path(const FileTree& tree, const Path& workspace);

}  // namespace daisyflow
