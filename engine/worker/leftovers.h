// Processes that a command leaves behind. The worker adopts every orphan below it, so that not
// even a daemon in a session of its own gets away.
#pragma once

#include <cstddef>
#include <vector>

#include "base/process_table.h"

namespace daisyflow {

void adopt_orphans();

// This process's living children.
[[nodiscard]] std::vector<ProcessEntry> current_children();

// Ends all but the `spared` children and what shares their process groups; gives how many.
std::size_t end_leftovers(const std::vector<ProcessEntry>& spared);

}  // namespace daisyflow
