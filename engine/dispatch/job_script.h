// Generates the batch script of a job, and interprets how the job ended.
#pragma once

#include <cstddef>
#include <string>

#include "dispatch/dispatcher.h"
#include "model/schedule.h"
#include "store/run_directory.h"

namespace daisyflow {

// The script starts the worker or keeper for the node's architecture. It contains paths, but no
// text from the workflow.
[[nodiscard]] std::string job_script(const Plan& plan, const RunDirectory& directory,
                                     std::size_t number, const Batch& batch);

// The same for the start of a schedule that is due at `due`.
[[nodiscard]] std::string schedule_script(const Schedule& schedule, const Path& directory,
                                          double due);

// `state` is that of an ended job, and `log` is the content of its task's log.
[[nodiscard]] TaskEnd task_end_of(const JobState& state, const RunDirectory& directory,
                                  const std::string& log);

}  // namespace daisyflow
