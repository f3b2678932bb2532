#include "run/wait_loop.h"

#include <algorithm>

#include "base/time.h"
#include "process/signals.h"

namespace daisyflow {
namespace {

// A polling interval in seconds. It grows with the time waited, so that a short run ends promptly
// and a long one costs the controller little.
struct Pace {
    double shortest;
    double longest;
    double share = 0.1;  // of the time waited

    [[nodiscard]] double after(double waited) const {
        return std::clamp(waited * share, shortest, longest);
    }
};

constexpr Pace reload_pace{0.05, 1};
constexpr Pace local_step_pace{0.25, 1};
constexpr Pace slurm_step_pace{0.5, 60, 0.5};

// A step comes sooner if a wait ends, and later if the run has no task to poll.
double pause_for(const Run& run, const Pace& pace, double usual) {
    return std::clamp(run.next_step_time() - wall_time(), pace.shortest,
                      run.waits_for_place() ? pace.longest : usual);
}

// Counts the workers' exits, the ends of tasks that anybody has recorded, and a cancel request.
std::size_t events_in(const RunRecords& records) {
    std::size_t count = records.is_cancelled() ? 1 : 0;
    for (const auto& [name, attempt] : records.attempts) count += attempt.exit ? 1 : 0;
    for (const BatchState& state : records.batches) count += state.task_ends.size();
    return count;
}

}  // namespace

void follow_run(Run& run, const RunObserver& observe) {
    const Pace step_pace = run.plan().local ? local_step_pace : slurm_step_pace;
    const double start = steady_time();
    double quiet_since = start;
    double step_due = start;
    std::size_t events = 0;
    std::string error;
    run.act_as_follower();
    while (true) {
        const double now = steady_time();
        run.reload();
        const double reload_cost = steady_time() - now;
        // These trigger a step at once, without waiting for the next poll.
        const std::size_t seen = events_in(run.records());
        if (std::exchange(events, seen) != seen ||
            (run.current_state().is_complete() && !run.awaits_finish_step() && error.empty()))
            step_due = quiet_since = now;
        if (now >= step_due) {
            try {
                run.advance_without_reload();
                error.clear();
            } catch (const Unreachable& failure) {
                error = failure.what();
            }
            const double pause = step_pace.after(now - quiet_since);
            step_due = steady_time() + (error.empty() ? pause_for(run, step_pace, pause) : pause);
        }
        if (stop_requested() || !observe(run, error) || run.is_finished()) return;
        // Reading the records of a very large run must not take the CPU from a local worker.
        wait_for_event(std::max(reload_pace.after(now - start), 20 * reload_cost));
        if (stop_requested()) return;
    }
}

bool cancel_and_wait(Run& run) {
    // Slurm's default KillWait, and a little more.
    constexpr double timeout = 40;
    run.directory().request_cancel();
    const double end = steady_time() + timeout;
    follow_run(run, [&](const Run&, const std::string& error) {
        return error.empty() && steady_time() < end;
    });
    return run.is_finished();
}

}  // namespace daisyflow
