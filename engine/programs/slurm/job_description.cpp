#include "programs/slurm/job_description.h"

#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "dispatch/sbatch_arguments.h"

namespace daisyflow::libslurm {
namespace {

constexpr bool is_since_23_11 = SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(23, 11, 0);
constexpr bool is_since_24_05 = SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(24, 5, 0);

}  // namespace

Description::Description(const JobRequest& request) : variables_(request.environment) {
    slurm_init_job_desc_msg(&job_);
    job_.name = keep(request.name);
    job_.comment = keep(request.token);
    job_.partition = keep(request.partition);
    job_.script = keep(request.script);
    job_.user_id = ::getuid();
    job_.group_id = ::getgid();
    job_.time_limit = static_cast<uint32_t>(std::ceil(request.time_limit / 60));
    job_.requeue = request.requeueable ? 1 : 0;
    if (request.tasks > 0) job_.array_inx = keep("0-" + std::to_string(request.tasks - 1));

    // Slurm would fail on a missing folder without saying so; the script checks and redirects.
    job_.work_dir = keep("/");
    job_.std_in = keep("/dev/null");
    job_.std_out = job_.std_err = request.output.empty() ? job_.std_in : keep(request.output);

    job_.begin_time = static_cast<time_t>(std::ceil(request.begin));
    if (request.singleton) job_.dependency = keep("singleton");
    if (!request.after_any.empty())
        job_.dependency = keep("afterany:" + join(request.after_any, "?afterany:"));
    job_.req_nodes = keep(join(request.nodes, ","));
    set_resources(request.resources);
    set_threads(request.resources);
    set_ranks(request.resources, request.nodes.size());
    set_environment();
}

char* Description::keep(std::string text) {
    return text.empty() ? nullptr : strings_.emplace_back(std::move(text)).data();
}

void Description::set_resources(const Resources& resources) {
    job_.account = keep(resources.account);
    job_.qos = keep(resources.qos);
    job_.reservation = keep(resources.reservation);
    job_.features = keep(resources.constraint);
    job_.exc_nodes = keep(resources.exclude);
    Strings generic = generic_resources(resources);
    for (std::string& entry : generic) entry.insert(0, is_since_23_11 ? "gres/" : "gres:");
    job_.tres_per_node = keep(join(generic, ","));
    if (resources.names_memory()) job_.pn_min_memory = mebibytes_of(resources.memory);
    if (resources.memory_per_cpu > 0)
        job_.pn_min_memory = mebibytes_of(resources.memory_per_cpu) | MEM_PER_CPU;
    if (resources.exclusive) job_.shared = JOB_SHARED_NONE;
}

void Description::set_threads(const Resources& resources) {
    if (resources.cpus_are_cores) job_.threads_per_core = 1;
    for (const std::string& hint : split(resources.hint, ",")) {
        job_.threads_per_core = hint == "multithread" ? NO_VAL16 : 1;
        if (hint == "multithread") job_.ntasks_per_core = INFINITE16;
        if (hint == "memory_bound") job_.cores_per_socket = 1;
        variables_["SLURM_HINT"] = resources.hint;
    }
    if (job_.threads_per_core == 1) variables_["SLURM_THREADS_PER_CORE"] = "1";
    if (job_.ntasks_per_core == INFINITE16)
        variables_["SLURM_NTASKS_PER_CORE"] = std::to_string(INFINITE16);
}

// A job without a number of tasks gets one of mpirun's slots for each CPU.
void Description::set_ranks(const Resources& resources, std::size_t pinned_nodes) {
    const int nodes = std::max(resources.nodes, static_cast<int>(pinned_nodes));
    if (nodes > 0) job_.min_nodes = nodes;
    if (resources.nodes > 0) job_.max_nodes = nodes;
    int tasks = resources.tasks;
    if (resources.tasks_per_node > 0) {
        job_.ntasks_per_node = static_cast<uint16_t>(resources.tasks_per_node);
        variables_["SLURM_NTASKS_PER_NODE"] = std::to_string(resources.tasks_per_node);
        if (tasks == 0) tasks = std::max(nodes, 1) * resources.tasks_per_node;
    }
    // sbatch takes a number of nodes together with one of threads for a number of tasks.
    if (tasks == 0 && job_.threads_per_core == 1) tasks = nodes;
    if (tasks > 0) {
        job_.num_tasks = tasks;
        job_.bitflags |= JOB_NTASKS_SET;
        variables_["SLURM_NTASKS"] = variables_["SLURM_NPROCS"] = std::to_string(tasks);
    }
    job_.min_cpus =
        static_cast<uint32_t>(std::max({tasks, nodes, 1})) * std::max(resources.cpus, 1);
    if (resources.cpus == 0) return;
    job_.cpus_per_task = job_.pn_min_cpus = static_cast<uint16_t>(resources.cpus);
    job_.bitflags |= JOB_CPUS_SET;
    const std::string cpus = variables_["SLURM_CPUS_PER_TASK"] = std::to_string(resources.cpus);
    if (is_since_23_11)
        variables_["SLURM_TRES_PER_TASK"] = (is_since_24_05 ? "cpu=" : "cpu:") + cpus;
}

void Description::set_environment() {
    // With this option, the srun with which mpirun starts its daemons gets the whole allocation.
    if (is_since_23_11) {
        for (const char* name :
             {"OMPI_MCA_plm_slurm_args", "PRTE_MCA_plm_slurm_args", "HYDRA_LAUNCHER_EXTRA_ARGS",
              "I_MPI_HYDRA_BOOTSTRAP_EXEC_EXTRA_ARGS"})
            variables_[name] = "--external-launcher";
        variables_["HYDRA_BOOTSTRAP"] = variables_["I_MPI_HYDRA_BOOTSTRAP"] = "slurm";
    }
    for (const auto& [name, value] : variables_)
        environment_.push_back(keep(std::string(name).append("=").append(value)));
    job_.env_size = static_cast<uint32_t>(environment_.size());
    environment_.push_back(nullptr);
    job_.environment = environment_.data();
}

}  // namespace daisyflow::libslurm
