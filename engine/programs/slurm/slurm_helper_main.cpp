// daisyflow-slurm: answers one question of dispatch/slurm_helper_protocol.h.
#include <slurm/slurm.h>
#include <unistd.h>

#include <iostream>

#include "dispatch/slurm_helper_protocol.h"
#include "programs/slurm/libslurm_calls.h"

namespace daisyflow {
namespace {

SlurmReply answer(const SlurmQuestion& question) {
    SlurmReply reply;
    try {
        if (question.verb == "describe") reply.cluster = libslurm::describe_cluster();
        if (question.verb == "poll") reply.states = libslurm::list_jobs();
        for (const JobRequest& request : question.requests) {
            if (question.verb == "test")
                reply.objections.push_back(libslurm::why_rejected(request));
            if (question.verb == "submit") reply.submission = libslurm::submit(request);
        }
        for (const auto& [node, reason] : question.drains)
            reply.drainages.push_back(libslurm::drain(node, reason));
        for (const auto& job : question.jobs) {
            if (question.verb == "cancel") libslurm::cancel(job);
            if (question.verb == "requeue") libslurm::requeue(job);
        }
    } catch (const Unreachable& error) {
        reply.unreachable = error.what();
    }
    return reply;
}

}  // namespace
}  // namespace daisyflow

int main() {
    using namespace daisyflow;
    return report_errors([] {
        if (::isatty(STDIN_FILENO) != 0)
            throw InputError("daisyflow-slurm is started by daisyflow, not by hand");
        std::string question;
        std::getline(std::cin, question);
        slurm_init(nullptr);
        const SlurmReply reply = answer(decode_question(question));
        std::cout << '\n' << encode_reply(reply) << std::flush;
        return exit_ok;
    });
}
