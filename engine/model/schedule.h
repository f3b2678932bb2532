// A workflow that is submitted again and again.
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
    HistoryKey lineage;
    std::string notify;  // for a night that gets no run
    double added = 0;

    // Where it follows a branch: what to fetch from, and the workflow's path in the checkout.
    std::string remote;
    std::string file_in_clone;

    bool local = false;  // the user's crontab fires it
    std::string slurm_conf;
    std::string installation;
    int umask = 0;
    KeeperSettings keeper;  // where its job runs
};

// One time that it was due.
struct ScheduledStart {
    // The trouble of one that has been claimed, and has no outcome.
    static constexpr const char* unfinished =
        "it is starting, or ended before it had started a run; see its log";

    std::size_t number = 0;  // without gaps, so that whoever claims one has seen all the others
    double due = 0;
    std::string run;
    std::string trouble;  // why there is no run
    bool was_skipped = false;
};

struct ScheduleState {
    Schedule schedule;
    std::optional<double> next;
    std::optional<ScheduledStart> last;
    std::string last_status;     // of that firing's run
    std::string stalled_reason;  // why it will not fire; empty if it will
};

}  // namespace daisyflow
