// The run directory, which is the truth about a run. Nodes share it over a file system whose locks
// may not work, so every file is either written once, appended to by one process, or derived.
//
//     creator                     the submit that is still copying the sources, and to where
//     plan.jsonl                  the plan, then a line for each case
//     workflow.yaml               as it was submitted
//     environment                 what tasks inherit; private, and removed when the run finishes
//     batches/N.json              a submit, claimed by creating this file
//     batches/N.submission.json   its answer
//     batches/N.task-T.json       how a task ended, where its worker could not say
//     batches/resume-K.json       what a `resume` made pending again, or a second look added
//     records/ATTEMPT.jsonl       appended to by one start of a worker
//     logs/, output/              what was printed, and the files that were kept
//     terms.json                  the deadline, and the client that the run depends on
//     cancel                      why the run is to stop, once it is
//     judgement.json              its figures against the history as it was when the run finished
//     notified-K                  claims the notification of the end after K resumptions
//     drained-K.json              what a validation did to its failed nodes, likewise
//     report.json, report.html    derived
//     summary.json                derived; it comes last and marks the run as finished
#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "base/environment_variables.h"
#include "base/files.h"
#include "model/run_plan.h"
#include "model/run_records.h"
#include "model/run_report.h"

namespace daisyflow {

class RunDirectory {
public:
    explicit RunDirectory(Path root) : root_(std::move(root)) {}

    [[nodiscard]] const Path& root() const { return root_; }
    [[nodiscard]] Path batches() const { return root_ / "batches"; }
    [[nodiscard]] Path records() const { return root_ / "records"; }
    [[nodiscard]] Path default_scratch() const { return root_ / "work"; }
    [[nodiscard]] Path report_file() const { return root_ / "report.json"; }

    // Relative to the root. What the job script and the worker themselves print goes there.
    [[nodiscard]] static std::string task_log(std::size_t batch, const std::string& task);

    // Likewise: what a build or case prints during one start of a worker.
    [[nodiscard]] static Path log_folder(const std::string& attempt) {
        return Path("logs") / attempt;
    }
    [[nodiscard]] static std::string work_log(const std::string& attempt, JobPurpose purpose,
                                              std::size_t index);

    // Likewise: the files that a build made.
    [[nodiscard]] static Path build_output(const std::string& attempt, std::size_t index);
    [[nodiscard]] std::vector<Path> build_outputs() const;

    // Tells `prune` whose directory this is until it has a plan. Both are empty without the mark.
    struct Creation {
        std::string creator;
        std::string scratch;
    };
    void mark_creation(const Path& scratch) const;
    [[nodiscard]] Creation read_creation() const;

    // The plan is written last: until it is there, the directory is no run.
    void create(const Plan& plan, const std::string& workflow_text,
                const Environment& inherited) const;
    [[nodiscard]] bool has_plan() const;
    [[nodiscard]] bool was_removed() const;  // not where the file system merely fails to answer
    [[nodiscard]] Plan read_plan() const;
    void write_environment(const Environment& inherited) const;
    [[nodiscard]] Environment read_environment() const;
    void write_cancel_conditions(const CancelConditions& conditions) const;
    [[nodiscard]] CancelConditions read_cancel_conditions() const;

    // Batches are numbered without gaps, so whoever claims number N has seen all the others.
    // False if somebody else was first.
    [[nodiscard]] bool claim_batch(std::size_t number, const Batch& batch) const;
    [[nodiscard]] Batch read_batch(std::size_t number) const;

    // The first to record one of these decides.
    void record_submit_result(std::size_t number, const SubmitResult& submission) const;
    [[nodiscard]] std::optional<SubmitResult> read_submit_result(std::size_t number) const;
    void record_task_end(std::size_t number, std::size_t task, const TaskEnd& task_end) const;

    // Unless it only confirms, it also takes back the end of the run, its cancel and its terms.
    void record_round(std::size_t number, const Round& round) const;

    void request_cancel(const std::string& reason = "the run was cancelled") const;
    [[nodiscard]] bool cancel_requested() const;

    void write_evaluation(const Evaluation& evaluation) const;
    [[nodiscard]] std::optional<Evaluation> read_evaluation() const;
    [[nodiscard]] bool claim_notification(std::size_t resumptions) const;
    void record_drains(std::size_t resumptions, const ValidationResult& nodes) const;
    [[nodiscard]] std::optional<ValidationResult> read_drains(std::size_t resumptions) const;

    void mark_finished(const RunSummary& summary) const;
    [[nodiscard]] bool is_finished() const;

    // Nothing if the run has not finished, or if the file is damaged.
    [[nodiscard]] std::optional<RunSummary> read_summary() const;

    // The counts that report.json gives; nothing if it is absent or damaged.
    [[nodiscard]] std::optional<Tally> read_reported_tally() const;

    // Adds to `records` the batches, submissions, endings and resumptions that it lacks.
    void read_new_batches(RunRecords& records) const;

private:
    Path root_;
};

}  // namespace daisyflow
