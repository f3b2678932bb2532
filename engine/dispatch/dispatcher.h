// The interface between a run and whatever starts its tasks: Slurm, this machine, or a test.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "base/environment_variables.h"
#include "base/error.h"
#include "model/run_plan.h"
#include "model/run_records.h"
#include "model/slurm_cluster.h"

namespace daisyflow {

// Slurm does not answer now, but a later attempt may succeed.
class Unreachable : public SystemError {
public:
    using SystemError::SystemError;
};

struct JobRequest {
    std::string name;
    std::string token;  // finds the job again when the answer to its submit was lost
    std::string partition;
    Resources resources;
    std::size_t tasks = 0;  // elements of the array; 0 for a plain job
    double time_limit = 0;
    std::string script;
    Environment environment;

    bool requeueable = false;  // only for a schedule's jobs; a run replaces its own
    Strings after_any;         // starts once any of these jobs has ended
    double begin = 0;          // or at this wall time
    bool singleton = false;    // waits for the user's earlier jobs of the same name
    Strings nodes;             // the nodes that it must run on

    // The file for Slurm's own messages, as a pattern of `sbatch --output`; empty: /dev/null.
    std::string output;

    Pairs sbatch_variables;  // for sbatch's own environment, in place of this process's SBATCH_*

    [[nodiscard]] bool needs_sbatch() const {
        return !resources.options.empty() || !sbatch_variables.empty();
    }
};

// Some tasks of one job, all in the same state. A plain job is task 0.
struct JobState {
    enum class Phase { pending, running, ended };
    std::string token;
    std::string job;
    std::vector<std::size_t> tasks;
    Phase phase = Phase::pending;
    std::string state;   // Slurm's word, such as NODE_FAIL; empty if the cause is not known
    std::string reason;  // why it is pending
    std::string node;
    int wait_status = 0;
    double started = 0;  // wall times, once it has ended
    double ended = 0;
};

// The result of a request to drain a node.
struct DrainResult {
    enum class Answer { drained, kept_reason, refused };
    Answer answer = Answer::refused;
    std::string message;  // somebody else's reason, or why it was refused
};

class Dispatcher {
public:
    Dispatcher() = default;
    Dispatcher(const Dispatcher&) = delete;
    Dispatcher& operator=(const Dispatcher&) = delete;
    virtual ~Dispatcher() = default;

    // Returns why each request could never run, or "" (the default) if it can. Throws Unreachable.
    [[nodiscard]] virtual Strings test(const std::vector<JobRequest>& requests) {
        return Strings(requests.size());
    }

    // Returns the partition that each request would run in, after the site's plugins, or "" (the
    // default) if Slurm does not say. A request may name none, or several. Throws Unreachable.
    [[nodiscard]] virtual Strings partitions_for(const std::vector<JobRequest>& requests) {
        return Strings(requests.size());
    }

    // Returns nothing if it is not known whether the job was created.
    [[nodiscard]] virtual std::optional<SubmitResult> submit(const JobRequest& request) = 0;

    // Returns the jobs whose tokens start with `prefix`. `known` maps tokens to the ids of accepted
    // jobs. A job that is not listed is gone. Throws Unreachable.
    [[nodiscard]] virtual std::vector<JobState> poll(const std::string& prefix,
                                                     const Pairs& known) = 0;

    // Pass only jobs that poll() has just listed, since an older id may have been reused.
    virtual void cancel(const Strings& jobs) = 0;

    // The job that this process runs as, if it is a keeper.
    [[nodiscard]] virtual std::string own_job() const = 0;

    // Puts a running job back into the queue.
    virtual void requeue(const std::string& job) = 0;

    // Returns the cluster's present state. If a job that was submitted after `started` is gone, it
    // was purged and not lost in a crash of the controller. Throws Unreachable.
    [[nodiscard]] virtual Cluster describe() = 0;

    // Drains each node with its reason, unless somebody else has set a reason. Throws Unreachable.
    [[nodiscard]] virtual std::vector<DrainResult> drain(const Pairs& reasons) = 0;
};

}  // namespace daisyflow
