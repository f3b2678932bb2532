// Tests and submits a job through libslurm, and decides whether a failure is temporary.
#include <slurm/slurm.h>
#include <slurm/slurm_errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "base/files.h"
#include "base/text.h"
#include "base/time.h"
#include "dispatch/slurm_limit_reasons.h"
#include "programs/slurm/job_description.h"
#include "programs/slurm/libslurm_calls.h"

namespace daisyflow::libslurm {
namespace {

// Whether the request certainly did not reach the controller.
bool was_not_sent(int code) {
    return contains(std::array<int, 4>{SLURM_COMMUNICATIONS_CONNECTION_ERROR,
                                       SLURMCTLD_COMMUNICATIONS_CONNECTION_ERROR,
                                       ESLURM_IN_STANDBY_MODE, ECONNREFUSED},
                    code);
}

// Whether the request may have arrived. Slurm's network and protocol errors lie in these ranges.
bool was_not_answered(int code) {
    const bool is_system_error = code != EAGAIN && code < SLURM_UNEXPECTED_MSG_ERROR;
    return is_system_error ||
           (code >= SLURM_UNEXPECTED_MSG_ERROR && code < ESLURM_INVALID_PARTITION_NAME) ||
           (code >= SLURM_PROTOCOL_SOCKET_IMPL_TIMEOUT - 4 && code < ESLURM_AUTH_CRED_INVALID);
}

// Whether the request is valid, and the cluster is only busy or full.
bool is_temporary(int code) {
    return contains(std::array<int, 10>{EAGAIN, ESLURM_NODES_BUSY, ESLURM_PORTS_BUSY,
                                        ESLURM_RESERVATION_BUSY, ESLURM_RESERVATION_MAINT,
                                        ESLURM_NODE_NOT_AVAIL, ESLURM_JOB_HELD, ESLURM_QOS_THRES,
                                        ESLURM_SUBMISSIONS_DISABLED, ESLURM_ACCOUNTING_POLICY},
                    code);
}

struct Failure {
    int code = 0;         // 0 if the call succeeded
    std::string details;  // the controller's words: a limit's name, or a plugin's message

    [[nodiscard]] bool may_clear() const {
        return is_temporary(code) && permanent_limit_message(details).empty();
    }

    [[nodiscard]] std::string message() const {
        if (code == EAGAIN) return "the queue is full (MaxJobCount)";
        if (code != ESLURM_ACCOUNTING_POLICY || details.empty())
            return slurm_strerror(code) + (details.empty() ? "" : ": " + details);
        return permanent_limit_message(details).empty() ? details
                                                        : permanent_limit_message(details);
    }
};

// Captures standard error during the call, because libslurm only prints the controller's message.
template <typename Call>
Failure capture_failure(const Call& call) {
    const Descriptor errors(::dup(STDERR_FILENO));
    const Descriptor captured(::memfd_create("captured", 0));
    ::dup2(captured.get(), STDERR_FILENO);
    const bool succeeded = call() == SLURM_SUCCESS;
    Failure failure{succeeded ? 0 : errno};
    if (!succeeded && failure.code == 0) failure.code = SLURM_UNEXPECTED_MSG_ERROR;
    ::dup2(errors.get(), STDERR_FILENO);
    Strings lines = split(
        read_if_present("/proc/self/fd/" + std::to_string(captured.get())).value_or(""), "\n");
    constexpr std::string_view label = "error: ";
    for (auto& line : lines) {
        if (const auto at = line.find(label); at != std::string::npos)
            line.erase(0, at + label.size());
    }
    failure.details = join(lines, " ");
    return failure;
}

SubmitResult answer_to(const Failure& failure, const JobRequest& request) {
    using Answer = SubmitResult::Answer;
    // An array is halved until it fits. If one task does not fit an empty queue, none ever will.
    if (request.tasks == 1 && limits_own_queue(failure.details) && !has_other_jobs()) {
        return {Answer::refused, "",
                failure.details +
                    "; it leaves no room for a task, whatever 'max_jobs' in partitions.yaml; use "
                    "another 'qos' or 'account'",
                wall_time()};
    }
    return {was_not_sent(failure.code) || failure.may_clear() ? Answer::deferred : Answer::refused,
            "", failure.message(), wall_time()};
}

}  // namespace

std::string why_rejected(const JobRequest& request) {
    Description description(request);
    will_run_response_msg_t* response = nullptr;
    // libslurm exports nothing that frees the response; this process is about to end.
    const Failure failure =
        capture_failure([&] { return slurm_job_will_run2(description.get(), &response); });
    if (failure.code == 0 || failure.may_clear()) return "";
    // This is also the answer while nodes do not respond. Their sizes have been checked already.
    const bool asks_only_for_size =
        request.resources.gpus.empty() && request.resources.constraint.empty();
    if (failure.code == ESLURM_REQUESTED_NODE_CONFIG_UNAVAILABLE && asks_only_for_size) return "";
    if (was_not_sent(failure.code) || was_not_answered(failure.code))
        throw Unreachable(failure.message());
    return failure.message();
}

std::optional<SubmitResult> submit(const JobRequest& request) {
    using Answer = SubmitResult::Answer;
    Description description(request);
    submit_response_msg_t* response = nullptr;
    const Failure failure =
        capture_failure([&] { return slurm_submit_batch_job(description.get(), &response); });
    if (failure.code != 0) {
        if (!was_not_sent(failure.code) && was_not_answered(failure.code)) return std::nullopt;
        return answer_to(failure, request);
    }
    if (response == nullptr) return std::nullopt;
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(25, 11, 0)
    const std::string job = std::to_string(response->step_id.job_id);
#else
    const std::string job = std::to_string(response->job_id);
#endif
    const auto code = static_cast<int>(response->error_code);
    slurm_free_submit_response_response_msg(response);
    // Slurm accepts a job that its partition can never run, and lets it wait for ever.
    if (code == ESLURM_REQUESTED_PART_CONFIG_UNAVAILABLE) {
        cancel(job);
        return SubmitResult{
            Answer::refused, "",
            Failure{code}.message() +
                "; check 'max_task_time' in partitions.yaml, and 'slurm' in the workflow",
            wall_time()};
    }
    return SubmitResult{Answer::accepted, job, "", wall_time()};
}

}  // namespace daisyflow::libslurm
