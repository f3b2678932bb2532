// Describes a job to libslurm as sbatch would with the options of dispatch/sbatch_arguments.h.
#pragma once

#include <slurm/slurm.h>

#include <deque>
#include <string>
#include <vector>

#include "dispatch/dispatcher.h"

namespace daisyflow::libslurm {

// A job_desc_msg_t, and the strings that it points to.
class Description {
public:
    explicit Description(const JobRequest& request);
    Description(const Description&) = delete;
    Description& operator=(const Description&) = delete;
    ~Description() = default;

    job_desc_msg_t* get() { return &job_; }

private:
    char* keep(std::string text);
    void set_resources(const Resources& resources);
    void set_threads(const Resources& resources);
    void set_ranks(const Resources& resources, std::size_t pinned_nodes);
    void set_environment();

    job_desc_msg_t job_{};
    std::deque<std::string> strings_;
    Environment variables_;  // the request's, and those that sbatch adds for srun and mpirun
    std::vector<char*> environment_;
};

}  // namespace daisyflow::libslurm
