#include "run/submit_backoff.h"

#include <algorithm>
#include <cmath>

namespace daisyflow {
namespace {

template <typename Counts>
Backoff backoff_after(const RunRecords& records, double since, const Counts& counts) {
    constexpr double longest_pause = 300;
    Backoff backoff;
    for (const BatchState& state : records.batches) {
        if (!state.submission || !counts(state.batch)) continue;
        if (state.submission->answer != SubmitResult::Answer::deferred) {
            backoff = Backoff();
            continue;
        }
        backoff.message = state.submission->message;
        backoff.most_tasks = std::max<std::size_t>(state.batch.tasks.size() / 2, 1);
        if (state.batch.tasks.size() > 1 || state.submission->time < since) continue;
        backoff.until =
            state.submission->time + std::min(std::exp2(backoff.deferrals++), longest_pause);
    }
    return backoff;
}

}  // namespace

double last_task_end(const RunRecords& records) {
    double last = 0;
    for (const auto& [name, attempt] : records.attempts) {
        if (attempt.exit && !attempt.results.empty())
            last = std::max(last, attempt.results.rbegin()->second.finished);
    }
    for (const BatchState& state : records.batches) {
        for (const auto& [task, task_end] : state.task_ends) last = std::max(last, task_end.time);
    }
    return last;
}

Backoff backoff_of_work(const Plan& plan, const RunRecords& records, std::size_t shape,
                        double since) {
    const ResourceGroup& own = plan.shapes[shape];
    return backoff_after(records, since, [&](const Batch& batch) {
        const ResourceGroup& other = plan.shapes[batch.shape];
        return batch.purpose != JobPurpose::keep && other.target == own.target &&
               other.resources.account == own.resources.account &&
               other.resources.qos == own.resources.qos &&
               other.resources.reservation == own.resources.reservation;
    });
}

Backoff backoff_of_keepers(const RunRecords& records, double since) {
    return backoff_after(records, since, [](const Batch& batch) {
        return batch.purpose == JobPurpose::keep && batch.alarm == 0 && !batch.backs_up;
    });
}

}  // namespace daisyflow
