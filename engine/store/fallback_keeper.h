// Starts a keeper on this machine, for a run that has no working keeper job.
#pragma once

#include "base/installation_paths.h"
#include "process/run_process.h"
#include "store/run_directory.h"

namespace daisyflow {

// It follows the run until a keeper job does. If the run has an owner, it waits for that to exit.
inline void start_fallback_keeper(const RunDirectory& directory) {
    static_cast<void>(
        start_detached({{helper_program("keeper"), directory.root(), "stand-in"}, nullptr, "/"}));
}

}  // namespace daisyflow
