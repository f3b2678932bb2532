// Tells a process that the kernel killed for memory from one that somebody else killed.
#pragma once

namespace daisyflow {

// Whether the kernel has killed a process for memory since the last call. It reads the counter of
// the worker's cgroup if there is one, and otherwise that of the whole node.
bool had_oom_kill_since_last_call();

}  // namespace daisyflow
