// Turns a job's request into the options of sbatch. programs/slurm/job_description.cpp describes
// the same job to libslurm.
#pragma once

#include <cstdint>

#include "dispatch/dispatcher.h"

namespace daisyflow {

// Covers all of the request but its script, `environment` and `sbatch_variables`. The user's own
// options come last. sbatch is told to leave the SLURM_RLIMIT_* of `environment` as they are.
[[nodiscard]] Strings sbatch_arguments(const JobRequest& request);

// Returns the GPUs and the other generic resources of a node, as --gres takes them.
[[nodiscard]] Strings generic_resources(const Resources& resources);

// Rounds up.
[[nodiscard]] std::uint64_t mebibytes_of(std::uint64_t bytes);

}  // namespace daisyflow
