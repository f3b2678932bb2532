// Detects a pre-emption during its grace time. Slurm then sends SIGTERM to what srun or mpirun has
// started, but nothing to the worker, so a case would seem to have failed or ended by itself.
#pragma once

#include "model/result.h"

namespace daisyflow {

// Asks Slurm only about a case that has ranks, or whose command was ended by SIGTERM.
[[nodiscard]] bool was_cut_by_preemption(const Result& result, bool has_ranks);

}  // namespace daisyflow
