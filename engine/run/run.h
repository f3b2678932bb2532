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

    // Reads what is new in the run directory, and asks nobody.
    void reload();

    // Reads the records, asks the dispatcher, submits what is missing and finishes the run.
    // Throws Unreachable.
    void advance();

    // The same, for a caller that has only just looked.
    void advance_without_reload();

    // Makes this process a keeper, which must see to a successor.
    void act_as_keeper() { own_job_ = dispatcher_->own_job(); }
    void requeue_keeper() { dispatcher_->requeue(own_job_); }

    [[nodiscard]] const Plan& plan() const { return plan_; }
    [[nodiscard]] const RunDirectory& directory() const { return directory_; }
    [[nodiscard]] const RunRecords& records() const { return records_; }
    [[nodiscard]] const RunState& current_state() const { return run_state_; }
    [[nodiscard]] bool is_finished() const { return finished_; }
    [[nodiscard]] RunSummary summary() const;

    // It points to this run's plan.
    [[nodiscard]] Report report() const;

    // Whether, as of the last step, the run would go on without this process; and if not, why.
    [[nodiscard]] bool continues_unattended() const { return continues_unattended_; }
    [[nodiscard]] const std::string& keeper_error() const { return keeper_error_; }

private:
    // Throws SystemError if the records of a run that has its report lack results.
    void compare_with_report(const Tally& reported);
    [[noreturn]] void stop_removed_run();

    // Finishes a complete run; false if it has suspects to measure again first.
    bool try_to_finish();
    void measure_again(Round more);

    // The suspects among the other nodes are not to wait for those.
    void start_retests_early(const Strings& awaited);

    void reconcile();
    [[nodiscard]] bool is_needless(const JobState& state, std::size_t number) const;
    void cancel_needless_jobs();
    void submit_missing();
    void ensure_keeper();
    void ensure_backup_keeper();
    void ensure_deadline_keeper(double deadline);
    [[nodiscard]] bool has_keeper();

    // False if somebody else claimed the next batch first, which makes our view out of date.
    bool submit(Batch batch, const Strings& after_any = {}, double begin = 0);

    RunDirectory directory_;
    Plan plan_;
    std::unique_ptr<Dispatcher> dispatcher_;
    std::string own_job_;
    RecordReader record_reader_;
    RunRecords records_;
    RunState run_state_;
    std::vector<JobState> states_;
    std::size_t polled_batches_ = 0;  // those that had their answer before the last poll
    std::size_t judged_when_settled_ = 0;
    Strings waiting_;
    std::string keeper_error_;
    bool has_unsubmitted_work_ = false;  // work is ready, and could not be submitted
    bool awaits_records_ = false;        // the run has finished, and NFS has yet to show them here
    bool continues_unattended_ = false;
    bool finished_ = false;
};

}  // namespace daisyflow
