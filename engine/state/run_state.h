// Where every build and case stands, as a pure function of the plan, the facts and the time.
// Nothing else decides a status, so any process that reads the same facts comes to the same report.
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

// A build or case is lost after its task has broken under it this often.
inline constexpr int most_attempts = 3;

// Seconds that records may take to show on another machine: NFS caches for up to a minute.
inline constexpr double record_delay = 90;

// It points into the facts.
struct WorkState {
    Status status = Status::pending;
    const Result* result = nullptr;
    std::string reason;                    // where there is no result
    bool assigned = false;                 // to a task that may yet give it a result
    std::size_t since = 0;                 // the first batch that counts for it
    int failed_attempts = 0;               // tasks that broke under it
    const std::string* attempt = nullptr;  // the last one to have begun it
    std::optional<std::size_t> batch;      // the last one that it was given to,
    std::size_t task = 0;                  // and the task there
    std::string task_failure;              // how a task last broke while it was under way

    // While a suspect is measured again it is pending, and `first` holds its result. After that it
    // has its status and result back, and the new one joins `repeats`; unless it failed or was
    // lost.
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

    // The nodes that were given up, and what became of each. A `resume` tries them again.
    std::map<std::string, std::string> absent;

    // Whether something is waiting for time to pass rather than for a job to end.
    bool waits_for_time = false;

    [[nodiscard]] bool is_complete() const { return tally.settled() == tally.total(); }
};

[[nodiscard]] RunState run_state(const Plan& plan, const RunRecords& records, double now);

}  // namespace daisyflow
