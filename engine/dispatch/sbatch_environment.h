// Gives sbatch the variables that it needs, and the job only those of its request.
//
// sbatch hands its own environment to the job. --export with a list has slurmd run a further login
// and is inherited by srun, and --export-file drops the options of SPANK plugins and all that a
// wrapper exports. So the job's script begins by undoing the variables that were only for sbatch.
#pragma once

#include <string>

#include "dispatch/dispatcher.h"

namespace daisyflow {

struct SbatchInput {
    Environment environment;
    std::string script;
};

// `own` is the submitter's slurm_environment(). A wrapper or plugin may read any variable, so with
// `has_site_code` sbatch gets all of them but the credentials. A keeper passes on those of its
// own submitter.
[[nodiscard]] SbatchInput sbatch_input(const JobRequest& request, const Environment& own,
                                       bool has_site_code);

}  // namespace daisyflow
