#include "cli/views/schedule_list.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/cron_expression.h"
#include "base/text.h"
#include "base/time.h"
#include "report/json_values.h"
#include "report/text_table.h"

namespace daisyflow {
namespace {

constexpr const char* minute_format = "%Y-%m-%d %H:%M";

std::string describe_last(const ScheduleState& state) {
    if (!state.last) return "none yet";
    const ScheduledStart& last = *state.last;
    if (!last.run.empty()) return fmt::format("{} {}", last.run, state.last_status);
    return fmt::format("{} {}", format_utc(last.due, minute_format),
                       last.was_skipped ? "skipped" : "had no run");
}

// Returns every offset in minutes between the zone and cron's clock during the coming year. Cron
// follows /etc/localtime, unless it was started with the same TZ as this process.
std::set<long> offsets_from_cron(const std::string& zone) {
    constexpr double day = 86'400;
    std::set<long> offsets;
    const double now = wall_time();
    for (int days = 0; days <= 366; ++days) {
        const double time = now + days * day;
        for (const char* own : {"", ":/etc/localtime"})
            offsets.insert((zone_offset(time, zone) - zone_offset(time, own)) / 60);
    }
    return offsets;
}

// Returns a cron expression for every hour, at the minutes at which the schedule can be due.
std::string hourly_times(const Schedule& schedule) {
    std::set<long> minutes;
    for (const CronTiming& timing : schedule.timings) {
        for (const long offset : offsets_from_cron(timing.zone)) {
            for (const int minute : Cron(timing.cron).minutes())
                minutes.insert(((minute - offset) % 60 + 60) % 60);
        }
    }
    Strings words;
    for (const long minute : minutes) words.push_back(std::to_string(minute));
    return (words.size() == 60 ? "*" : join(words, ",")) + " * * * *";
}

std::string crontab_command(const Schedule& schedule, const std::string& action,
                            const std::string& home) {
    std::string command = fmt::format("DAISYFLOW_HOME={} {} schedule {} {}", shell_quoted(home),
                                      shell_quoted(schedule.installation + "/bin/daisyflow"),
                                      action, shell_quoted(schedule.file));
    if (!schedule.remote.empty()) command += " --branch " + shell_quoted(schedule.lineage.branch);
    command += fmt::format(" >>{} 2>&1",
                           shell_quoted(fmt::format("{}/schedules/{}/log", home, schedule.id)));
    // Cron ends the command at a percent sign.
    std::string escaped;
    for (const char letter : command) escaped += letter == '%' ? "'\\%'" : std::string(1, letter);
    return escaped;
}

}  // namespace

std::string text_schedules(const std::vector<ScheduleState>& states) {
    std::vector<Strings> rows;
    Pairs remarks;
    for (const ScheduleState& state : states) {
        const Schedule& schedule = state.schedule;
        Strings crons;
        for (const CronTiming& timing : schedule.timings)
            crons.push_back(timing.cron + " " + timing.zone);
        rows.push_back(
            {schedule.id, schedule.lineage.workflow, join(crons, "; "),
             state.stalled_reason.empty() && state.next ? format_utc(*state.next, minute_format)
                                                        : "never",
             describe_last(state),
             schedule.file + (schedule.remote.empty() ? "" : " on " + schedule.lineage.branch)});
        if (!state.stalled_reason.empty())
            remarks.emplace_back(schedule.id, "it will not start again: " + state.stalled_reason);
        if (!state.last || state.last->trouble.empty()) continue;
        const std::string what = state.last->run.empty() ? "its last start made no run: " : "";
        remarks.emplace_back(schedule.id, what + state.last->trouble);
    }
    return format_table({{"id", Cell::key},
                         {"workflow", Cell::text},
                         {"cron", Cell::text},
                         {"next (UTC)"},
                         {"last", Cell::text},

                         {"file", Cell::text, Priority::low}},
                        rows) +
           format_remarks(remarks);
}

std::string json_schedules(const std::vector<ScheduleState>& states, const std::string& home) {
    Json json{{"schedules", Json::array()}};
    for (const ScheduleState& state : states) {
        const Schedule& schedule = state.schedule;
        Json timings = Json::array();
        for (const CronTiming& timing : schedule.timings)
            timings.push_back({{"cron", timing.cron}, {"timezone", timing.zone}});
        Json last;
        if (state.last) {
            last = {{"due", format_utc(state.last->due)},
                    {"run", text_or_null(state.last->run)},
                    {"status", text_or_null(state.last_status)},
                    {"skipped", state.last->was_skipped},
                    {"reason", text_or_null(state.last->trouble)}};
        }
        json["schedules"].push_back(
            {{"id", schedule.id},
             {"workflow", schedule.lineage.workflow},
             {"file", schedule.file},
             {"branch", text_or_null(schedule.lineage.branch)},
             {"schedule", timings},
             {"alive", state.stalled_reason.empty()},
             {"reason", text_or_null(state.stalled_reason)},
             {"next", state.next ? Json(format_utc(*state.next)) : Json()},
             {"last", last},
             {"crontab", schedule.local ? Json(crontab_of(schedule, home)) : Json()}});
    }
    return json_line(json) + '\n';
}

std::string crontab_of(const Schedule& schedule, const std::string& home) {
    const bool keeps_machine_time = std::ranges::all_of(
        schedule.timings,
        [](const CronTiming& timing) { return offsets_from_cron(timing.zone) == std::set{0L}; });
    // Debian's cron ignores CRON_TZ, so daisyflow itself looks at the zone's clock.
    if (!keeps_machine_time) {
        return fmt::format("{} {}\n", hourly_times(schedule),
                           crontab_command(schedule, "run-if-due", home));
    }
    std::string text;
    for (const CronTiming& timing : schedule.timings) {
        text += fmt::format("{} {}\n", Cron(timing.cron).portable(),
                            crontab_command(schedule, "run", home));
    }
    return text;
}

}  // namespace daisyflow
