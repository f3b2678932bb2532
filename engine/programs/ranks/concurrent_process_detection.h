// Detects whether a command does other work while its launchers run. It uses none of the engine,
// since daisyflow-ranks is linked statically.
#pragma once

namespace daisyflow {

// Scans the processes of the command that this process belongs to. Other launchers and the
// filters of a pipeline do not count, nor does a process that waits for a child.
[[nodiscard]] bool command_has_other_work();

}  // namespace daisyflow
