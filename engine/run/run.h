// A run, and the one repeatable step that moves it forward. There is no daemon: a waiting client
// takes the step, and so does a keeper job. Any number of them may do so at once, and each may be
// killed at any moment.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "dispatch/dispatcher.h"
#include "state/run_state.h"
#include "store/run_directory.h"
#include "store/task_record_files.h"

namespace daisyflow {

class Run {
public:
    explicit Run(const RunDirectory& directory);
    Run(RunDirectory directory, Plan plan, std::unique_ptr<Dispatcher> dispatcher = nullptr);

    // Reads what is new in the run directory, without asking the dispatcher.
    void reload();

    // Reads the records, asks the dispatcher, submits what is missing and finishes the run.
    // Throws Unreachable.
    void advance();

    // Does the same for a caller that has just called reload().
    void advance_without_reload();

    // Makes this process a keeper, which must then queue its successor.
    void act_as_keeper() { own_job_ = dispatcher_->own_job(); }
    void requeue_keeper() { dispatcher_->requeue(own_job_); }
    [[nodiscard]] Cluster describe_cluster() const { return dispatcher_->describe(); }

    [[nodiscard]] const Plan& plan() const { return plan_; }
    [[nodiscard]] const RunDirectory& directory() const { return directory_; }
    [[nodiscard]] const RunRecords& records() const { return records_; }
    [[nodiscard]] const RunState& current_state() const { return run_state_; }
    [[nodiscard]] bool is_finished() const { return finished_; }
    [[nodiscard]] RunSummary summary() const;

    // The report points to this run's plan.
    [[nodiscard]] Report report() const;

    // Whether, as of the last step, the run would continue without this process, and if not, why.
    [[nodiscard]] bool continues_unattended() const { return continues_unattended_; }
    [[nodiscard]] const std::string& keeper_error() const { return keeper_error_; }

private:
    // Throws SystemError if the records have fewer results than the run's stored report.
    void compare_with_report(const Tally& reported);
    [[noreturn]] void stop_removed_run();

    // Finishes a complete run. Returns false if cases must be measured again first.
    bool try_to_finish();
    void measure_again(Round more);

    // Starts the retests of suspect nodes now, without waiting for the `awaited` nodes, which other
    // jobs occupy.
    void start_retests_early(const Strings& awaited);

    void reconcile();
    [[nodiscard]] bool is_needless(const JobState& state, std::size_t number) const;
    void cancel_needless_jobs();
    void submit_missing();
    void ensure_keeper();
    void ensure_backup_keeper();
    void ensure_deadline_keeper(double deadline);
    [[nodiscard]] bool has_keeper();

    // Returns false if another process claimed the next batch first, so that the records are stale.
    bool submit(Batch batch, const Strings& after_any = {}, double begin = 0);

    RunDirectory directory_;
    Plan plan_;
    std::unique_ptr<Dispatcher> dispatcher_;
    std::string own_job_;
    RecordReader record_reader_;
    RunRecords records_;
    RunState run_state_;
    std::vector<JobState> states_;
    std::size_t polled_batches_ = 0;  // the batches that had a submit result before the last poll
    // The number of settled cases at the last early evaluation.
    std::size_t settled_at_evaluation_ = 0;
    Strings waiting_;
    std::string keeper_error_;
    bool has_unsubmitted_work_ = false;  // work is ready, and could not be submitted
    bool awaits_records_ = false;  // the run has finished, but NFS does not show its records yet
    bool continues_unattended_ = false;
    bool finished_ = false;
};

}  // namespace daisyflow
