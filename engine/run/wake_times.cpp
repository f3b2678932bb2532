#include "run/wake_times.h"

#include <algorithm>
#include <cmath>

#include "run/reconcile_job_states.h"
#include "run/submit_backoff.h"
#include "run/unavailable_nodes.h"

namespace daisyflow {

double end_of_next_wait(const Plan& plan, const RunRecords& records, const RunState& run_state,
                        double now) {
    double first = INFINITY;
    if (!run_state.waits_for_time) return first;
    const auto consider = [&](double end) {
        if (end >= now) first = std::min(first, end + 1);
    };
    for (const BatchState& state : records.batches) {
        if (!state.submission) {
            consider(state.batch.claimed + submit_settled_after);
            consider(state.batch.claimed + submit_stale_after);
        }
        for (const auto& [task, task_end] : state.task_ends) {
            if (task_end.cause == TaskEnd::Cause::completed ||
                task_end.cause == TaskEnd::Cause::unknown)
                consider(task_end.time + record_delay);
        }
    }
    const double last_end = last_task_end(records);
    for (const TaskId& id : run_state.active) {
        const Batch& batch = records.batches[id.batch].batch;
        if (!has_wait_limit(plan, batch)) continue;
        consider(plan.created + plan.node_wait);
        consider(batch.claimed + plan.node_wait);
        consider(std::max(batch.claimed, last_end) +
                 std::max(plan.node_wait, least_wait_when_idle));
    }
    return first;
}

double next_look(const Plan& plan, const RunRecords& records, double now) {
    constexpr double shortest_pause = 30;
    constexpr double longest_pause = 1800;
    double last_change = std::max(plan.created, last_task_end(records));
    for (const BatchState& state : records.batches) {
        if (state.accepted() && state.batch.purpose != JobPurpose::keep)
            last_change = std::max(last_change, state.batch.claimed);
    }
    return now + std::clamp(2 * (now - last_change), shortest_pause, longest_pause);
}

}  // namespace daisyflow
