// Finds and runs Slurm's commands, free of the variables that would change what they do or print.
#pragma once

#include <optional>
#include <string>

#include "base/files.h"
#include "dispatch/slurm_failures.h"
#include "process/run_process.h"

namespace daisyflow {

// Slurm's programs give up by themselves after some multiple of MessageTimeout.
inline constexpr double slurm_call_seconds = 100;

// A job's variable with the path of its submitter's sbatch, which a login shell may not find.
inline constexpr const char* sbatch_path_variable = "DAISYFLOW_SBATCH";

[[nodiscard]] std::optional<Path> find_slurm_program(const std::string& name);

// Throws SystemError if there is no such program.
[[nodiscard]] Path require_slurm_program(const std::string& name);

// Whether the program is a site's or a user's wrapper, and not Slurm's own sbatch.
[[nodiscard]] bool is_sbatch_wrapper(const Path& program);

// Returns this process's environment without the options of Slurm's commands, and without the
// description of the job that it may run in. If `conf` is not empty, it is the path of slurm.conf.
[[nodiscard]] Environment slurm_environment(const std::string& conf);

// Throws SystemError if a program could not load its libraries, plugins or configuration, and
// Unreachable if it could not fetch its configuration.
void require_started(const std::string& name, const CapturedProcess& call);

// Runs any command but sbatch. It prints times as seconds since the epoch. Throws Unreachable if
// it does not end by itself, and as require_started does.
[[nodiscard]] CapturedProcess run_slurm_program(Strings arguments, const std::string& conf);

[[nodiscard]] SlurmFailure failure_of(const CapturedProcess& call);

// Returns the output of a command that succeeded, or throws Unreachable.
[[nodiscard]] std::string output_of(CapturedProcess call);

}  // namespace daisyflow
