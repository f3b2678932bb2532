// Whether a command does anything but wait for its launchers. This uses none of the engine, since
// daisyflow-ranks is linked statically.
#pragma once

namespace daisyflow {

// Looks once at the processes of the command that this one is part of. Other launchers and the
// filters of a pipeline do not count, nor does a process that waits for a child.
[[nodiscard]] bool command_has_other_work();

}  // namespace daisyflow
