// Schedules start by the clock of their own time zone, and a missed start is noticed.
#include "base/cron_expression.h"
#include "base/time.h"
#include "tests/end_to_end/sandbox.h"

namespace daisyflow::test {
namespace {

std::string workflow_for(const std::string& cron, const std::string& zone = "UTC") {
    return "on: {schedule: [{cron: '" + cron + "', timezone: " + zone +
           "}]}\nnotify: cat >>$T/told\n"
           "steps: {run: {a: {command: echo ran >>$T/ran, measurements: 1, warmup: 0}}}";
}

void backdate_schedule(const Sandbox& box, int seconds) {
    box.must("cd $DAISYFLOW_HOME/schedules/*; jq -c '.added -= " + std::to_string(seconds) +
             "' schedule.json >new; mv new schedule.json");
}

}  // namespace

TEST_CASE("the crontab line for another zone starts by that zone's clock, once") {
    if (skip_unless(path_exists("/usr/share/zoneinfo/Asia/Kathmandu"), "tzdata") ||
        skip_unless(zone_offset(wall_time(), ":/etc/localtime") % 3600 == 0, "whole-hour-zone"))
        return;
    const Sandbox box;
    const auto add = [&](const std::string& cron, const std::string& zone) {
        box.write("bench.yaml", workflow_for(cron, zone));
        return box.must("daisyflow schedule add --local bench.yaml");
    };
    CHECK(add("0 2 * * mon", "Asia/Kathmandu").starts_with("15 * * * * "));
    // Its daylight saving is half an hour.
    CHECK(add("10 2 * * *", "Australia/Lord_Howe").starts_with("10,40 * * * * "));

    const auto fire_for = [&](const std::string& when) {
        const std::string line =
            add(box.must("TZ=Asia/Kathmandu date -d '" + when + "' '+%-M %-H * * *'"),
                "Asia/Kathmandu");
        backdate_schedule(box, 86'400);
        const std::string command = line.substr(line.find("DAISYFLOW_HOME="));
        box.must(command + "\n" + command);
        return box.trace("ran");
    };
    CHECK(fire_for("+30 minutes") == "");
    CHECK(fire_for("-65 minutes") == "");
    CHECK(fire_for("-1 minute") == "ran");
    CHECK(box.must("stat -c %a $DAISYFLOW_HOME/schedules/*/log") == "600");
}

TEST_CASE("schedule list fails once a schedule will not start again") {
    const Sandbox box;
    box.write("bench.yaml", workflow_for("0 2 * * *"));
    box.must("daisyflow schedule add --local bench.yaml; daisyflow schedule list");
    backdate_schedule(box, 3 * 86'400);
    CHECK(box.run("daisyflow schedule list").status == 1);
    CHECK(box.run("daisyflow schedule list --json").status == 1);
}

TEST_CASE("the next start reports an earlier one whose job never ran") {
    Sandbox box;
    if (!box.start_cluster()) return;
    box.write("bench.yaml", workflow_for("0 2 1 1 *"));
    box.must("daisyflow schedule add bench.yaml");
    const std::string queued = "squeue -h -n daisyflow-schedule -t PD -o %i -S S";
    const auto start_next = [&] {
        box.must("scontrol update StartTime=now JobId=$(" + queued + " | sed -n 1p)");
    };
    box.must("scancel $(" + queued + " | sed -n 1p)");
    start_next();
    box.await("grep 'An earlier start had no run: no job ran for .*-01-01T02:00' $T/told");
    box.must("daisyflow wait; rm $T/told");
    start_next();
    box.await("test $(wc -l <$T/ran) = 2 && daisyflow wait");
    CHECK(box.trace("told") == "");
}

}  // namespace daisyflow::test
