// Finds and ends the processes that a command leaves running. The worker is a subreaper, so even a
// daemon in its own session becomes the worker's child.
#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "process/process_table.h"

namespace daisyflow {

void adopt_orphans();

// This process's living children.
[[nodiscard]] std::vector<ProcessEntry> current_children();

// Whether the child is one of the `excluded`, or shares the process group of one.
[[nodiscard]] bool is_among(const ProcessEntry& child, const std::vector<ProcessEntry>& excluded);

// These end all children except the excluded ones, and return how many they ended.
std::size_t end_leftovers(const std::vector<ProcessEntry>& excluded);
std::size_t end_children_except(const std::function<bool(const ProcessEntry&)>& is_excluded);

}  // namespace daisyflow
