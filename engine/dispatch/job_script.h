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

// The file, relative to the run directory, in which Slurm says why it stopped a task or could not
// start it. That outlasts Slurm's record of the job.
[[nodiscard]] std::string slurm_log(std::size_t batch, const std::string& task);

// The same for JobRequest::output. It is empty if Slurm could not be given the path.
[[nodiscard]] std::string slurm_log_pattern(const RunDirectory& directory, std::size_t number,
                                            const Batch& batch);

// Slurm opens that file before the script can make NFS look for the folder again. Once that has
// failed, the run's tasks do without it.
[[nodiscard]] bool has_failed_to_open_slurm_log(const RunRecords& records);

// Returns the job's state, such as PREEMPTED, if Slurm itself stopped it, and else an empty string.
[[nodiscard]] std::string state_in_slurm_log(const std::string& log);
[[nodiscard]] bool shows_prolog_failure(const std::string& log);

// `state` is that of an ended job, and `log` is the content of its task's log.
[[nodiscard]] TaskEnd task_end_of(const JobState& state, const RunDirectory& directory,
                                  const std::string& log);

}  // namespace daisyflow
