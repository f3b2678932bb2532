// The variables that srun, mpirun and job scripts read, where daisyflow has to correct them.
#pragma once

#include "base/environment_variables.h"
#include "model/run_plan.h"

namespace daisyflow {

// `environment` is that of the task's job, after the node's login scripts.
void correct_slurm_variables(Environment& environment, const Resources& resources);

}  // namespace daisyflow
