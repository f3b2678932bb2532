#include "run/keeper_roles.h"

#include <algorithm>

#include "base/time.h"
#include "dispatch/slurm_dispatcher.h"
#include "process/process_table.h"
#include "process/signals.h"
#include "run/wait_loop.h"
#include "store/fallback_keeper.h"

namespace daisyflow {
namespace {

// A local keeper shares the machine with the measurements, so it sleeps this many seconds per step.
constexpr double pause_seconds = 1;

// Seconds after which a job that cannot queue a keeper gives its node back.
constexpr double longest_stay = 20;

bool is_over(const RunDirectory& directory) {
    return directory.is_finished() || directory.was_removed() || stop_requested();
}

// A task looks for the note after its exit record, and the note was read before the records. So
// every task that is still active will find it.
bool is_left_to_tasks(const Run& run) {
    return run.records().lacks_keeper && !run.current_state().active.empty();
}

// Follows the run for as long as that helps. Returns whether nothing else will take the next step,
// although a later try may succeed. `waits_for_slurm` is for a job with time to spare.
bool step_in_job(Run& run, bool waits_for_slurm) {
    const double end = steady_time() + longest_stay;
    bool has_claim = false;
    bool is_needed = false;
    const auto stays = [&](const Run&, const std::string& error) {
        is_needed = false;
        if (!error.empty()) {
            note_lack_of_keeper(run.directory());
            return waits_for_slurm;
        }
        if (run.continues_unattended() || is_left_to_tasks(run)) return false;
        const bool is_refused = run.keeping() == Run::Keeping::refused;
        const bool is_full = run.keeping() == Run::Keeping::queue_is_full;
        if ((is_refused || is_full) && !run.records().lacks_keeper) return true;
        if (is_refused) return false;
        // Jobs that hold each other's places must neither all stay nor all leave.
        if (is_full && run.running_jobs() > 1 && !has_claim) {
            has_claim = claim_last_place(run.directory(), run.records());
            if (!has_claim) return false;
        }
        is_needed = true;
        return steady_time() < end && (!is_full || run.running_jobs() > 1);
    };
    try {
        follow_run(run, stays);
    } catch (const SystemError&) {
        // This node cannot use Slurm. It can still finish the run, if the last task has just ended.
        if (run.directory().was_removed()) throw;
        note_lack_of_keeper(run.directory());
        run.reload();
        if (!run.current_state().is_complete() || run.awaits_finish_step()) throw;
        run.advance_without_reload();
    }
    return is_needed && !run.is_finished() && !stop_requested();
}

bool has_keeper_from_node(const RunRecords& records) {
    const auto last = records.last_keeper();
    return last && records.batches[*last].accepted() && records.batches[*last].batch.from_node;
}

// Waits until keeper jobs have either failed or shown that they work, and returns whether they have
// failed. It asks Slurm only now and then, for a keeper that could not even start.
bool await_failure_of_keepers(const RunDirectory& directory) {
    constexpr double longest_pause = 30;
    constexpr double first_step = 60;
    constexpr double longest_between_steps = 3600;
    const double start = steady_time();
    double step_due = start + first_step;
    for (RunRecords records; !is_over(directory);) {
        directory.read_new_batches(records);
        if (records.lacks_keeper || has_keeper_from_node(records)) return records.lacks_keeper;
        const double waited = steady_time() - start;
        if (steady_time() >= step_due) {
            step_due = steady_time() + std::min(2 * waited, longest_between_steps);
            try {
                Run(directory).advance();
            } catch (const Unreachable&) {
                // The keepers are still queued.
            }
        }
        sleep_unless_stopped(std::clamp(waited / 10, pause_seconds, longest_pause));
    }
    return false;
}

// Returns whether the run is on Slurm.
bool follow_until_kept(const RunDirectory& directory) {
    Run run(directory);
    follow_run(run, [&](const Run&, const std::string& error) {
        return !error.empty() || !run.continues_unattended() || run.records().lacks_keeper;
    });
    return !run.plan().local;
}

}  // namespace

Plan read_plan_in_job(const RunDirectory& directory) {
    Plan plan = directory.read_plan();
    plan.slurm_conf = slurm_conf_path();
    return plan;
}

void keep_locally(const RunDirectory& directory) {
    sleep_unless_stopped(pause_seconds);
    if (stop_requested()) return;
    Run run(directory);
    run.act_as_keeper();
    follow_run(run, [](const Run&, const std::string&) {
        sleep_unless_stopped(pause_seconds);
        return true;
    });
}

void keep_as_job(const RunDirectory& directory) {
    Run run(directory, read_plan_in_job(directory));
    run.act_as_keeper();
    // A full queue takes no new job, but this one can still be requeued.
    if (step_in_job(run, true)) run.requeue_keeper();
}

void keep_after_task(const RunDirectory& directory) {
    Run run(directory, read_plan_in_job(directory));
    run.act_as_keeper();
    static_cast<void>(step_in_job(run, false));
}

// It does not act as a keeper: it stands for the user, so a refusal of its submit is final.
void keep_after_scheduled_start(const RunDirectory& directory) {
    Run run(directory, read_plan_in_job(directory));
    follow_run(run, [&](const Run&, const std::string& error) {
        return !error.empty() || !(run.continues_unattended() || is_left_to_tasks(run));
    });
}

void keep_as_fallback(const RunDirectory& directory) {
    const std::string owner = directory.read_cancel_conditions().owner;
    while (!owner.empty() && liveness_of(owner) == Liveness::alive && !is_over(directory))
        sleep_unless_stopped(pause_seconds);
    if (follow_until_kept(directory) && await_failure_of_keepers(directory))
        static_cast<void>(follow_until_kept(directory));
}

}  // namespace daisyflow
