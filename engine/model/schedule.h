// A schedule, which submits a workflow repeatedly, and the record of each of its starts.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/run_plan.h"

namespace daisyflow {

struct CronTiming {
    std::string cron;
    std::string zone = "UTC";

    bool operator==(const CronTiming&) const = default;
};

struct Schedule {
    std::string id;
    std::string file;  // as it was added
    std::vector<CronTiming> timings;
    HistoryKey lineage;  // the project, workflow and branch
    std::string notify;  // the command to call when a start creates no run
    double added = 0;

    // If it follows a branch: where to fetch from, and the workflow's path in the clone.
    std::string remote;
    std::string file_in_clone;

    bool local = false;  // the user's crontab starts it, not Slurm
    std::string slurm_conf;
    Submitter submitter;
    std::string installation;
    int umask = 0;
    KeeperSettings keeper;  // where its job runs
};

// One start of a schedule.
struct ScheduledStart {
    // The `trouble` of a claimed start without an outcome. Stored text is compared with it.
    static constexpr const char* unfinished =
        "it is starting, or ended before it had started a run; see its log";

    std::size_t number = 0;  // without gaps, so the claimant of one has seen all earlier ones
    double due = 0;
    std::string run;
    std::string trouble;  // the error that explains why there is no run
    bool was_skipped = false;
};

struct ScheduleState {
    Schedule schedule;
    std::optional<double> next;
    std::optional<ScheduledStart> last;
    std::string last_status;     // of the last start's run
    std::string stalled_reason;  // why it will not start again; empty if it will
};

}  // namespace daisyflow
