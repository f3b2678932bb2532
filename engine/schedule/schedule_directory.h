// DAISYFLOW_HOME/schedules/ID:
//
//     schedule.json      what was added; without it the schedule is over; private
//     environment        what its runs inherit; private
//     firings/N.json     a night, claimed by creating this file and replaced by its outcome
//     log                what its jobs printed; private
//     clone/             of the branch that it follows
#pragma once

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

    // What a job's login scripts print goes there, and may hold a credential.
    void make_log_private() const;

    void write(const Schedule& schedule, const Environment& environment) const;
    [[nodiscard]] std::optional<Schedule> read() const;
    [[nodiscard]] Environment read_environment() const;

    // The clone is left where a run may still be using it.
    void remove(bool keeps_clone) const;

    // False if somebody else was first.
    [[nodiscard]] bool claim_start(const ScheduledStart& scheduled_start) const;
    void record_start(const ScheduledStart& scheduled_start) const;

    // The latest, then those before it back to the last that started a run.
    [[nodiscard]] std::vector<ScheduledStart> latest_starts() const;

    // The latest time for which it has fired; 0 if it never has.
    [[nodiscard]] double last_due() const;

private:
    Path root_;
};

}  // namespace daisyflow
