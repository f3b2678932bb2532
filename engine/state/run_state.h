// Derives the status of every build and case, as a pure function of the plan, the records and the
// time. Nothing else decides a status, so all processes that read the same records agree.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/run_plan.h"
#include "model/run_records.h"
#include "model/run_report.h"

namespace daisyflow {

// A build or case is lost once this many tasks have died during it.
inline constexpr int most_attempts = 3;

// Pre-emption and a failed Prolog say nothing about the work, so they may happen this often.
inline constexpr int most_preemptions = 50;

// Seconds that records may take to show on another machine: NFS caches for up to a minute.
inline constexpr double record_delay = 90;

// The state of one build or case. It points into the records.
struct WorkState {
    Status status = Status::pending;
    const Result* result = nullptr;
    std::string reason;                    // set if there is no result
    bool assigned = false;                 // to a task that may yet give it a result
    std::size_t since = 0;                 // the first batch that counts for it
    int failed_attempts = 0;               // tasks that died during it
    int preemptions = 0;                   // tasks that were pre-empted during it
    const std::string* attempt = nullptr;  // the last attempt that began it
    std::optional<std::size_t> batch;      // the last batch that it was assigned to
    std::size_t task = 0;                  // its task in that batch
    std::string task_failure;              // how the last task died during it

    bool awaits_needs = false;  // a case that it needs is not settled yet
    // If it cannot run because of its `needs`, the case at the start of that chain.
    std::optional<std::size_t> stopped_by;

    // While a case is measured again it is pending, and `first` holds its first result. Afterwards
    // it gets that result back and the new one joins `repeats`, unless that failed or was lost.
    const Result* first = nullptr;
    std::vector<const Result*> repeats;
    std::vector<std::size_t> earlier_since;  // `since` of the first measurement and each repeat
};

struct TaskId {
    std::size_t batch;
    std::size_t task;
};

struct RunState {
    std::vector<WorkState> builds;
    std::vector<WorkState> cases;
    std::vector<TaskId> active;  // accepted tasks of builds and cases that have not ended
    Tally tally;

    // The nodes that were given up, each with its state. A `resume` tries them again.
    std::map<std::string, std::string> absent;

    // Whether something is waiting for time to pass rather than for a job to end.
    bool waits_for_time = false;

    // By resource group, the cases whose open needs can all run in one new task of that group.
    // They may follow them in that task, in this order.
    std::map<std::size_t, std::vector<std::size_t>> followers;

    std::optional<std::size_t> failed_prepare;  // the step that is settled and did not pass
    bool has_open_finish = false;               // there is a `finish` step, and it is not settled

    // Whether all cases are settled.
    [[nodiscard]] bool is_complete() const { return tally.settled() == tally.total(); }
};

[[nodiscard]] RunState run_state(const Plan& plan, const RunRecords& records, double now);

// Whether the batch is given up when it has been pending for the plan's `node_wait`.
[[nodiscard]] bool has_wait_limit(const Plan& plan, const Batch& batch);

}  // namespace daisyflow
