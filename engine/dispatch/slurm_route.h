// Chooses between libslurm and Slurm's commands, and puts each question to one of them. A process
// begins with libslurm, and keeps to the commands once it has had to turn to them.
#pragma once

#include <string>

#include "dispatch/slurm_helper_protocol.h"

namespace daisyflow {

// `conf` is the path of slurm.conf, or empty. Throws Unreachable, or SystemError if neither way has
// ever worked. A submit is sent at most once.
[[nodiscard]] SlurmReply ask_slurm(SlurmQuestion question, const std::string& conf);

struct SlurmRoute {
    bool uses_commands = false;
    bool is_forced = false;  // by DAISYFLOW_SLURM
    bool has_site_code = false;
    std::string reason;
};

// Returns the way that this process would use next. Throws InputError for a bad DAISYFLOW_SLURM.
[[nodiscard]] const SlurmRoute& slurm_route();

}  // namespace daisyflow
