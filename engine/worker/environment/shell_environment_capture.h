// Runs shell code and captures the environment that it leaves. The site's start-up files and
// modules are evaluated once in this way, and not by every timed shell.
#pragma once

#include <string>

#include "worker/case_execution.h"

namespace daisyflow {

// Runs `script` in bash, and adds the variables and functions that it defines to `prepared`. If it
// fails, this throws CaseStopped with a reason that starts with `what`.
void capture_shell_environment(const std::string& what, const std::string& script,
                               PreparedEnvironment& prepared, Execution& execution);

// Whether `script` succeeds in the prepared environment.
[[nodiscard]] bool succeeds_on(const PreparedEnvironment& prepared, const std::string& script,
                               Execution& execution);

// Reads what bash would read before each script: BASH_ENV, and ~/.bashrc under sshd. Later
// shells read neither. The files' umask and limits become the worker's own.
void read_startup_files(PreparedEnvironment& prepared, Execution& execution);

// Debian's /bin/sh drops exported functions, so a bash script that `make` starts would lack
// `module`. This points BASH_ENV at a file that only defines them again.
void keep_functions_across_sh(PreparedEnvironment& prepared, const TaskContext& task);

// Removes the file that `daisyflow-launcher environment` has written, and returns its content.
[[nodiscard]] Environment take_saved_environment(const Path& exchange);

}  // namespace daisyflow
