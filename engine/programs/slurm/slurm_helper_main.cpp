// daisyflow-slurm: answers one question of dispatch/slurm_helper_protocol.h.
#include <slurm/slurm.h>
#include <unistd.h>

#include <iostream>

#include "dispatch/slurm_helper_protocol.h"
#include "programs/slurm/libslurm_calls.h"

int main() {
    using namespace daisyflow;
    return report_errors([] {
        if (::isatty(STDIN_FILENO) != 0)
            throw InputError("daisyflow-slurm is started by daisyflow, not by hand");
        std::string line;
        std::getline(std::cin, line);
        const SlurmQuestion question = decode_question(line);
        slurm_init(nullptr);
        libslurm::Client client;
        SlurmReply reply{.needs_sbatch =
                             question.is_forced ? "" : libslurm::why_sbatch_is_needed()};
        if (reply.needs_sbatch.empty()) reply = answer_question(question, client);
        std::cout << '\n' << encode_reply(reply) << std::flush;
        return exit_ok;
    });
}
