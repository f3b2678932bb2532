// What sbatch takes from the shell that calls it: the SBATCH_* variables, and the limits.
#pragma once

#include "base/environment_variables.h"
#include "model/run_plan.h"
#include "site/partitions_file.h"

namespace daisyflow {

// Those that would break a run, such as SBATCH_WAIT, are in neither member. Nor is
// SBATCH_PARTITION, which decides the partitions of the plan.
struct SbatchVariables {
    Pairs settings;  // those that say what a task asks for, as in site/slurm_settings.h
    Pairs passed;    // the others, which are left to sbatch for every job
};

[[nodiscard]] bool is_sbatch_variable(std::string_view name);

// Throws InputError.
[[nodiscard]] SbatchVariables read_sbatch_variables(const Environment& environment);

// Returns the variables' settings followed by the partition's defaults that they leave open.
[[nodiscard]] Pairs slurm_defaults_of(const SbatchVariables& variables, const Partition* partition);

[[nodiscard]] Submitter current_submitter(const SbatchVariables& variables);

}  // namespace daisyflow
