// Decides which cases wait for the benchmarks that they need, and which can no longer run.
#pragma once

#include <cstddef>
#include <vector>

#include "state/run_state.h"

namespace daisyflow {

[[nodiscard]] bool has_needs(const Plan& plan);

// For each benchmark, the length of the longest chain of needs that leads to it.
[[nodiscard]] std::vector<std::size_t> depths_of_needs(const Plan& plan);

// A case needs the cases on its own partition. If both have a build, or both are pinned to nodes,
// only those with the same build, or with a node in common, count. This changes only cases that
// have no result and no task, and fills RunState::followers.
void apply_needs(const Plan& plan, RunState& state);

}  // namespace daisyflow
