#include "worker/environment/slurm_variables.h"

#include <algorithm>

namespace daisyflow {

void correct_slurm_variables(Environment& environment, const Resources& resources) {
    // With this variable each srun would claim all of the memory, and two could not run at once.
    if (resources.memory_is_default) environment.erase("SLURM_MEM_PER_NODE");

    // Given CPUs per task and no count, srun would fill the nodes with ranks. It also reads the
    // older name of SLURM_NTASKS, which mpirun ignores.
    const bool has_count = std::ranges::any_of(environment, [](const auto& entry) {
        return entry.first.starts_with("SLURM_NTASKS") && entry.first != "SLURM_NTASKS_PER_CORE";
    });
    if (resources.cpus > 0 && !has_count)
        environment["SLURM_NPROCS"] = std::to_string(std::max(resources.nodes, 1));

    // Since 23.11 sbatch sets an option for mpirun's srun. It would break another launcher, such as
    // ssh, that a login script has chosen since.
    for (const auto& [launcher, options] :
         Pairs{{"HYDRA_BOOTSTRAP", "HYDRA_LAUNCHER_EXTRA_ARGS"},
               {"I_MPI_HYDRA_BOOTSTRAP", "I_MPI_HYDRA_BOOTSTRAP_EXEC_EXTRA_ARGS"}}) {
        const Resolver value_of = resolver_for(environment);
        if (value_of(launcher) != "slurm" && value_of(options) == "--external-launcher")
            environment.erase(options);
    }
}

}  // namespace daisyflow
