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

    [[nodiscard]] double after(double waited) const {
        return std::clamp(waited / 10, shortest, longest);
    }
};

constexpr Pace reload_pace{0.05, 1};
constexpr Pace local_step_pace{0.25, 1};
constexpr Pace slurm_step_pace{0.5, 20};

}  // namespace

void follow_run(Run& run, const RunObserver& observe) {
    const Pace step_pace = run.plan().local ? local_step_pace : slurm_step_pace;
    const double start = steady_time();
    double quiet_since = start;
    double step_due = start;
    std::size_t exits = 0;
    std::string error;
    while (true) {
        const double now = steady_time();
        run.reload();
        const double reload_cost = steady_time() - now;
        // A worker's exit record triggers a step at once, without waiting for the next poll.
        const auto& attempts = run.records().attempts;
        const auto seen = static_cast<std::size_t>(std::ranges::count_if(
            attempts, [](const auto& entry) { return entry.second.exit.has_value(); }));
        if (std::exchange(exits, seen) != seen ||
            (run.current_state().is_complete() && error.empty()))
            step_due = quiet_since = now;
        if (now >= step_due) {
            try {
                run.advance_without_reload();
                error.clear();
            } catch (const Unreachable& failure) {
                error = failure.what();
            }
            step_due = steady_time() + step_pace.after(now - quiet_since);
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
