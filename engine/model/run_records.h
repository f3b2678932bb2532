// The facts that accumulate as a run goes on. Each is written once and never changed.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/result.h"
#include "model/run_plan.h"

namespace daisyflow {

// One submit: a job array of builds or of cases, or a keeper.
struct Batch {
    JobPurpose purpose = JobPurpose::measure;
    std::size_t shape = 0;
    std::vector<std::vector<std::size_t>> tasks;  // indices into the plan's builds or cases
    double time_limit = 0;                        // seconds for each task; 0: none
    std::map<std::size_t, std::string> builds;    // the directories of the builds that it uses
    std::string claimant;                         // the process that is to submit it
    double claimed = 0;                           // wall time
    double alarm = 0;  // of a keeper that is only there to start at this wall time
    std::optional<std::size_t> backs_up;  // the keeper after whose end this one is to start
};

// The answer to a batch's submit.
struct SubmitResult {
    enum class Answer {
        accepted,
        deferred,   // not now: a limit on queued jobs, or a controller that did not answer
        refused,    // not ever
        abandoned,  // its claimant went away, and no job is to be found
    };
    Answer answer = Answer::abandoned;
    std::string job;
    std::string message;
    double time = 0;
};

// How a task ended, as Slurm or the operating system told it. Kept because Slurm forgets.
struct TaskEnd {
    enum class Cause {
        completed,
        cancelled,
        node_unusable,  // the node cannot run our tasks, so trying again is useless
        broken,         // killed, out of time, or its node failed
        preempted,
        unknown,      // Slurm no longer knows the job, which may have run
        unavailable,  // it was given up, since the nodes that it needs are not to be had
    };
    Cause cause = Cause::unknown;
    std::string message;
    double time = 0;
    Pairs absent;  // those nodes, each with what became of it
};

// Why a worker stopped, in its own words.
enum class WorkerExit { done, out_of_time, interrupted };

// What one start of a worker has recorded.
struct Attempt {
    std::size_t batch = 0;
    std::size_t task = 0;
    std::string job;  // of the whole batch
    std::string node;
    std::optional<std::size_t> in_progress;  // begun, and without a result
    std::map<std::size_t, Result> results;
    std::optional<WorkerExit> exit;
};

struct BatchState {
    Batch batch;
    std::optional<SubmitResult> submission;
    std::map<std::size_t, TaskEnd> task_ends;  // by task

    [[nodiscard]] bool accepted() const {
        return submission && submission->answer == SubmitResult::Answer::accepted;
    }
};

// One `resume`: for these builds and cases, what happened in earlier batches no longer counts.
struct Round {
    std::size_t first_batch = 0;
    std::vector<std::size_t> builds;
    std::vector<std::size_t> cases;

    // No `resume`: the cases keep their results, and what comes now is a second opinion.
    bool confirms = false;

    // Likewise, in a validation: what follows the plan's own and those of earlier resumptions.
    std::vector<ResourceGroup> new_shapes;
    std::vector<Case> new_cases;
};

// Adds what the plan lacks of them.
inline void add_cases_of_rounds(Plan& plan, const std::vector<Round>& resumptions) {
    for (; plan.applied_rounds < resumptions.size(); ++plan.applied_rounds) {
        const Round& one = resumptions[plan.applied_rounds];
        plan.shapes.insert(plan.shapes.end(), one.new_shapes.begin(), one.new_shapes.end());
        plan.cases.insert(plan.cases.end(), one.new_cases.begin(), one.new_cases.end());
    }
}

// When the run is to be cancelled. Unlike the facts, these are replaced as time goes on.
struct CancelConditions {
    double deadline = 0;  // wall time; 0: none
    std::string owner;    // the process without which the run is not to go on
    double lease = 0;     // the wall time until which that is known to be there
};

struct RunRecords {
    std::vector<BatchState> batches;          // by number
    std::map<std::string, Attempt> attempts;  // by name
    std::vector<Round> resumptions;
    std::string cancel_reason;

    [[nodiscard]] bool is_cancelled() const { return !cancel_reason.empty(); }

    // The batch of the latest keeper since the run was last resumed.
    [[nodiscard]] std::optional<std::size_t> last_keeper() const {
        std::size_t first = 0;
        for (const Round& one : resumptions) first = one.confirms ? first : one.first_batch;
        for (std::size_t number = batches.size(); number-- > first;) {
            const Batch& batch = batches[number].batch;
            if (batch.purpose == JobPurpose::keep && batch.alarm == 0 && !batch.backs_up)
                return number;
        }
        return std::nullopt;
    }
};

}  // namespace daisyflow
