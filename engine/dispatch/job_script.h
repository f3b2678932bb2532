// The script that a job starts with, and what its end means.
#pragma once

#include <cstddef>
#include <string>

#include "dispatch/dispatcher.h"
#include "model/schedule.h"
#include "store/run_directory.h"

namespace daisyflow {

// It picks the worker or keeper for the node's architecture. It holds paths, and none of a
// workflow's text.
[[nodiscard]] std::string job_script(const Plan& plan, const RunDirectory& directory,
                                     std::size_t number, const Batch& batch);

// Likewise, for the night of a schedule that is due then.
[[nodiscard]] std::string schedule_script(const Schedule& schedule, const Path& directory,
                                          double due);

// For a job that has ended. `log` is the content of its task's log.
[[nodiscard]] TaskEnd task_end_of(const JobState& state, const RunDirectory& directory,
                                  const std::string& log);

}  // namespace daisyflow
