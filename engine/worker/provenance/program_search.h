// Finds the programs that a script starts, also through wrappers such as srun, env or a script.
#pragma once

#include "worker/provenance/script_commands.h"

namespace daisyflow {

// Calls `visit` with the words of each program. `workspace` is the script's workspace on the host.
void for_each_program(const Script& script, const Path& workspace, const VisitCommand& visit);

// Returns the host's path of a program, or nothing if it is missing or inside the container.
[[nodiscard]] std::optional<Path> find_on_host(const std::string& name, const ShellState& state,
                                               const Path& workspace);

// Whether a program of that name only starts others, as a shell or an MPI launcher does.
[[nodiscard]] bool starts_other_programs(const std::string& name);

}  // namespace daisyflow
