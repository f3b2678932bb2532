// The files of a schedule, in DAISYFLOW_HOME/schedules/ID:
//
//     schedule.json      what was added; without it the schedule is over; private
//     environment        what its runs inherit; private
//     firings/N.json     one start, claimed by creating this file and replaced by its outcome
//     jobs/DUE           the id of the Slurm job that was last queued for that time
//     log                what its jobs printed; private
//     clone/             of the branch that it follows
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "base/environment_variables.h"
#include "base/files.h"
#include "model/schedule.h"

namespace daisyflow {

class ScheduleDirectory {
public:
    explicit ScheduleDirectory(Path root) : root_(std::move(root)) {}
    [[nodiscard]] static ScheduleDirectory of(const std::string& id);
    [[nodiscard]] static std::vector<Schedule> all();

    [[nodiscard]] const Path& root() const { return root_; }
    [[nodiscard]] Path clone() const { return root_ / "clone"; }
    [[nodiscard]] Path log() const { return root_ / "log"; }

    // The output of a job's login scripts goes to the log, and may contain a credential.
    void make_log_private() const;

    void write(const Schedule& schedule, const Environment& environment) const;
    [[nodiscard]] std::optional<Schedule> read() const;
    [[nodiscard]] Environment read_environment() const;

    // `keeps_clone` is for when a run may still be using the clone.
    void remove(bool keeps_clone) const;

    // Returns false if another process claimed it first.
    [[nodiscard]] bool claim_start(const ScheduledStart& start) const;
    void record_start(const ScheduledStart& start) const;

    // Returns the starts from the latest back to the last one that created a run.
    [[nodiscard]] std::vector<ScheduledStart> latest_starts() const;

    // Returns the latest due time for which it has started, or 0 if it never has.
    [[nodiscard]] double last_due() const;

    // A site's plugin may replace the comment by which a job is known, so its id is kept too.
    using Jobs = std::map<double, std::string>;  // by due time
    [[nodiscard]] Jobs read_jobs() const;
    void record_job(double due, const std::string& job) const;
    void forget_job(double due) const;

private:
    Path root_;
};

}  // namespace daisyflow
