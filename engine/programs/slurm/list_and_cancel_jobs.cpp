// Lists, cancels and requeues the user's jobs through libslurm.
#include <dlfcn.h>
#include <slurm/slurm.h>
#include <slurm/slurm_errno.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <map>
#include <memory>
#include <span>

#include "dispatch/slurm_helper_protocol.h"
#include "programs/slurm/libslurm_calls.h"

namespace daisyflow::libslurm {
namespace {

std::string pending_reason(const slurm_job_info_t& job) {
    if (job.state_desc != nullptr && *job.state_desc != '\0') return job.state_desc;
    // The function is renamed between releases, and no longer declared in the later ones.
    for (const char* name : {"slurm_job_state_reason_string", "slurm_job_reason_string"}) {
        if (void* function = ::dlsym(RTLD_DEFAULT, name)) {
            return reinterpret_cast<const char* (*)(unsigned)>(function)(job.state_reason);
        }
    }
    return "reason " + std::to_string(job.state_reason);
}

std::string name_of_end(uint32_t base_state) {
    static const std::map<uint32_t, std::string> names{
        {JOB_COMPLETE, "COMPLETED"},  {JOB_CANCELLED, "CANCELLED"}, {JOB_FAILED, "FAILED"},
        {JOB_TIMEOUT, "TIMEOUT"},     {JOB_NODE_FAIL, "NODE_FAIL"}, {JOB_PREEMPTED, "PREEMPTED"},
        {JOB_BOOT_FAIL, "BOOT_FAIL"}, {JOB_DEADLINE, "DEADLINE"},   {JOB_OOM, "OUT_OF_MEMORY"}};
    const auto found = names.find(base_state);
    return found == names.end() ? "state " + std::to_string(base_state) : found->second;
}

JobState::Phase phase_of(const slurm_job_info_t& job) {
    const uint32_t base = job.job_state & JOB_STATE_BASE;
    if (base == JOB_PENDING) return JobState::Phase::pending;
    const bool completing =
        (job.job_state & JOB_COMPLETING) != 0 && may_still_run(static_cast<double>(job.end_time));
    return base == JOB_RUNNING || base == JOB_SUSPENDED || completing ? JobState::Phase::running
                                                                      : JobState::Phase::ended;
}

JobState state_of(const slurm_job_info_t& job) {
    JobState state{.token = job.comment == nullptr ? "" : job.comment,
                   .job = std::to_string(job.array_job_id != 0 ? job.array_job_id : job.job_id),
                   .tasks = {job.array_task_id == NO_VAL ? 0 : job.array_task_id},
                   .phase = phase_of(job),
                   .node = job.nodes == nullptr ? "" : job.nodes,
                   .wait_status = static_cast<int>(job.exit_code),
                   .started = static_cast<double>(job.start_time),
                   .ended = static_cast<double>(job.end_time)};
    if (job.array_task_str != nullptr && *job.array_task_str != '\0')
        state.tasks = parse_array_elements(job.array_task_str);
    if (state.phase == JobState::Phase::pending) state.reason = pending_reason(job);
    if ((job.job_state & JOB_STATE_BASE) > JOB_SUSPENDED)
        state.state = name_of_end(job.job_state & JOB_STATE_BASE);
    return state;
}

}  // namespace

std::vector<QueuedJob> Client::list_own_jobs() {
    job_info_msg_t* reply = nullptr;
    if (slurm_load_job_user(&reply, ::getuid(), SHOW_ALL | SHOW_LOCAL) != SLURM_SUCCESS)
        throw_unreachable();
    if (reply == nullptr) return {};
    const std::unique_ptr<job_info_msg_t, void (*)(job_info_msg_t*)> owned(reply,
                                                                           slurm_free_job_info_msg);
    std::vector<QueuedJob> jobs;
    jobs.reserve(reply->record_count);
    for (const auto& job : std::span(reply->job_array, reply->record_count))
        jobs.push_back({job.name == nullptr ? "" : job.name, state_of(job),
                        job.work_dir == nullptr ? "" : job.work_dir,
                        job.partition == nullptr ? "" : job.partition});
    return jobs;
}

void Client::requeue(const std::string& job) {
    std::string id = job;
    job_desc_msg_t change{};
    slurm_init_job_desc_msg(&change);
    change.job_id_str = id.data();
    change.requeue = 1;
    job_array_resp_msg_t* changed = nullptr;
    if (slurm_update_job2(&change, &changed) == SLURM_SUCCESS) slurm_free_job_array_resp(changed);
    job_array_resp_msg_t* response = nullptr;
    if (slurm_requeue2(id.data(), 0, &response) != SLURM_SUCCESS) throw_unreachable();
    slurm_free_job_array_resp(response);
}

void Client::cancel(const Strings& jobs) {
    for (const std::string& job : jobs) {
        if (slurm_kill_job2(job.c_str(), SIGKILL, 0, nullptr) == SLURM_SUCCESS) continue;
        if (errno != ESLURM_ALREADY_DONE && errno != ESLURM_INVALID_JOB_ID &&
            errno != ESLURM_TRANSITION_STATE_NO_UPDATE) {
            throw_unreachable();
        }
    }
}

}  // namespace daisyflow::libslurm
