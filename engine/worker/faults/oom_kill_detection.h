// Tells a process that the kernel killed for memory from one that somebody else killed.
#pragma once

namespace daisyflow {

// Whether the kernel has killed a process for memory since the last call. It counts in our own
// cgroup where it can, else on the whole node.
bool had_oom_kill_since_last_call();

}  // namespace daisyflow
