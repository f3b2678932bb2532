// `daisyflow schedule` adds, lists, removes and starts scheduled workflows.
#include <algorithm>

#include "base/spelling_suggestion.h"
#include "base/time.h"
#include "cli/commands.h"
#include "cli/console_output.h"
#include "cli/views/schedule_list.h"
#include "cli/wait_for_runs.h"
#include "schedule/add_list_remove.h"
#include "schedule/scheduled_start.h"
#include "store/home_directory.h"

namespace daisyflow::cli {
namespace {

void show(const std::vector<ScheduleState>& states, bool as_json) {
    print(as_json ? json_schedules(states, home_directory()) : text_schedules(states));
}

int add(const ScheduleOptions& options) {
    const AddedSchedule added = add_schedule(options.workflow, options.branch, options.local);
    const bool is_local = added.state.schedule.local;
    print_message(added.notes);
    if (!added.is_new) print_message("This is scheduled already.");
    if (is_local) print_message("Without Slurm, cron must start it. Add this with `crontab -e`:");
    if (is_local && !options.json) {
        print(crontab_of(added.state.schedule, home_directory()));
    } else {
        show({added.state}, options.json);
    }
    return exit_ok;
}

int list_all(const ScheduleOptions& options) {
    const auto states = list_schedules();
    if (states.empty() && !options.json) {
        print_message("There are no schedules in " + home_directory().string());
    } else {
        show(states, options.json);
    }
    const auto is_alive = [](const ScheduleState& state) { return state.stalled_reason.empty(); };
    return std::ranges::all_of(states, is_alive) ? exit_ok : exit_failed;
}

int remove(const ScheduleOptions& options) {
    const Schedule schedule = find_schedule(options.workflow, options.branch);
    remove_schedule(schedule);
    print_message("Removed the schedule of " + schedule.file +
                  (schedule.local ? "; take its line out with `crontab -e` too." : "."));
    if (options.json) show({{.schedule = schedule, .stalled_reason = "it was removed"}}, true);
    return exit_ok;
}

int run_now(const ScheduleOptions& options) {
    const ScheduledStart scheduled_start = start_scheduled_run(
        ScheduleDirectory::of(find_schedule(options.workflow, options.branch).id), 0);
    if (scheduled_start.run.empty()) {
        print_message((scheduled_start.was_skipped ? "Skipped: " : "There is no run: ") +
                      scheduled_start.trouble);
        return scheduled_start.was_skipped ? exit_ok : exit_failed;
    }
    std::deque<Run> runs;
    runs.emplace_back(run_directory_of(scheduled_start.run));
    return start_and_wait(runs, {}, {{options.json}});
}

int run_if_due(const ScheduleOptions& options) {
    return is_due(find_schedule(options.workflow, options.branch), wall_time()) ? run_now(options)
                                                                                : exit_ok;
}

}  // namespace

int schedule(const ScheduleOptions& options) {
    static const Named<int (*)(const ScheduleOptions&)> actions{{"add", add},
                                                                {"list", list_all},
                                                                {"remove", remove},
                                                                {"run", run_now},
                                                                {"run-if-due", run_if_due}};
    const auto* action = lookup(actions, options.action);
    if (action == nullptr)
        throw InputError("schedule: unknown action '" + options.action + "'; " +
                         suggestion(options.action, names_of(actions)));
    if (options.workflow.empty() != (options.action == "list"))
        throw InputError(options.workflow.empty()
                             ? "name the workflow, as in `daisyflow schedule " + options.action +
                                   " bench.yaml`"
                             : "schedule list takes no workflow; it shows all");
    return (*action)(options);
}

}  // namespace daisyflow::cli
