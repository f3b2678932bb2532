// Tests and submits a job through libslurm.
#include <slurm/slurm.h>
#include <slurm/slurm_errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>

#include "base/files.h"
#include "base/text.h"
#include "programs/slurm/job_description.h"
#include "programs/slurm/libslurm_calls.h"

namespace daisyflow::libslurm {
namespace {

// Captures standard error during the call, because libslurm only prints the controller's message.
template <typename Call>
SlurmFailure capture_failure(const Call& call) {
    const Descriptor errors(::dup(STDERR_FILENO));
    const Descriptor captured(::memfd_create("captured", 0));
    ::dup2(captured.get(), STDERR_FILENO);
    const bool succeeded = call() == SLURM_SUCCESS;
    const int code = errno;
    ::dup2(errors.get(), STDERR_FILENO);
    if (succeeded) return {};
    const auto printed = read_if_present("/proc/self/fd/" + std::to_string(captured.get()));
    return classify_failure(slurm_strerror(code), slurm_messages_in(printed.value_or("")));
}

}  // namespace

JobAnswer Client::test(const JobRequest& request) {
    Description description(request);
    will_run_response_msg_t* response = nullptr;
    // libslurm exports nothing that frees the response; this process is about to end.
    JobAnswer answer{
        capture_failure([&] { return slurm_job_will_run2(description.get(), &response); })};
    if (response != nullptr && response->part_name != nullptr)
        answer.partition = response->part_name;
    return answer;
}

JobAnswer Client::submit(const JobRequest& request) {
    Description description(request);
    submit_response_msg_t* response = nullptr;
    JobAnswer answer{
        capture_failure([&] { return slurm_submit_batch_job(description.get(), &response); })};
    if (answer.failure.kind != SlurmFailure::Kind::none) return answer;
    if (response == nullptr) return {{SlurmFailure::Kind::no_answer}};
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(25, 11, 0)
    answer.job = std::to_string(response->step_id.job_id);
#else
    answer.job = std::to_string(response->job_id);
#endif
    if (response->job_submit_user_msg != nullptr)
        answer.notice = slurm_messages_in(response->job_submit_user_msg);
    answer.can_never_start = response->error_code == ESLURM_REQUESTED_PART_CONFIG_UNAVAILABLE;
    slurm_free_submit_response_response_msg(response);
    return answer;
}

}  // namespace daisyflow::libslurm
