// What shell code leaves behind, kept in a stage's environment. The site's start-up files and
// modules are evaluated once in this way, and not by every shell that is timed.
#pragma once

#include <string>

#include "worker/case_execution.h"

namespace daisyflow {

// Runs `script` in bash on the stage, which then has the variables and functions that it defined.
// Throws a Verdict that starts with `what` unless it succeeds.
void capture_shell_environment(const std::string& what, const std::string& script,
                               PreparedEnvironment& prepared, Execution& execution);

// Whether `script` succeeds on the stage.
[[nodiscard]] bool succeeds_on(const PreparedEnvironment& prepared, const std::string& script,
                               Execution& execution);

// Reads what bash would read before each script: BASH_ENV, and ~/.bashrc if sshd started us. Later
// shells on the stage read neither. The files' umask and limits become the worker's own.
void read_startup_files(PreparedEnvironment& prepared, Execution& execution);

// Debian's /bin/sh drops exported functions, so a bash script that `make` starts would lack
// `module`. This points BASH_ENV at a file that only defines them again.
void keep_functions_across_sh(PreparedEnvironment& prepared, const TaskContext& task);

// Removes the file that `daisyflow-launcher environment` has written, and gives its content.
[[nodiscard]] Environment take_saved_environment(const Path& exchange);

}  // namespace daisyflow
