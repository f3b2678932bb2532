// The seam between a run and whatever starts its tasks: Slurm, this machine, or a test.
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

// No answer for now; asking again later may help.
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

    bool requeueable = false;  // never work, whose retrying is ours
    Strings after_any;         // starts once any of these jobs has ended
    double begin = 0;          // or at this wall time
    bool singleton = false;    // waits for the user's earlier jobs of the same name
    Strings nodes;             // that it must run on
};

// Some tasks of one job, all in the same state. A plain job is task 0.
struct JobState {
    enum class Phase { pending, running, ended };
    std::string token;
    std::string job;
    std::vector<std::size_t> tasks;
    Phase phase = Phase::pending;
    std::string state;   // Slurm's word, such as NODE_FAIL; empty if the cause is not known
    std::string reason;  // for waiting
    std::string node;
    int wait_status = 0;
    double started = 0;  // wall times, once it has ended
    double ended = 0;
};

// Of a request to drain a node.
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

    // Nothing if it is not known whether the job was created.
    [[nodiscard]] virtual std::optional<SubmitResult> submit(const JobRequest& request) = 0;

    // The jobs whose tokens start with `prefix`. `known` pairs tokens with the jobs that they were
    // acknowledged as. A job that is not listed is gone. Throws Unreachable.
    [[nodiscard]] virtual std::vector<JobState> poll(const std::string& prefix,
                                                     const Pairs& known) = 0;

    // Only for jobs that poll() has just listed, since an id alone may be somebody else's by now.
    virtual void cancel(const Strings& jobs) = 0;

    // The job that this process runs as, if it is a keeper.
    [[nodiscard]] virtual std::string own_job() const = 0;

    // Has a running job start again later.
    virtual void requeue(const std::string& job) = 0;

    // As it is now. A job that is gone has ended in order, and not in a crash, if it was submitted
    // after `started`. Throws Unreachable.
    [[nodiscard]] virtual Cluster describe() = 0;

    // Drains each node with its reason, unless it has one that is not ours. Throws Unreachable.
    [[nodiscard]] virtual std::vector<DrainResult> drain(const Pairs& reasons) = 0;
};

}  // namespace daisyflow
