#include "schedule/schedule_directory.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>

#include "base/units.h"
#include "store/home_directory.h"
#include "store/json_encoding.h"

namespace daisyflow {
namespace {

constexpr const char* schedule_name = "schedule.json";
constexpr const char* environment_name = "environment";

Path file_of(const Path& root, const ScheduledStart& start) {
    return root / "firings" / fmt::format("{:09}.json", start.number);
}

Path file_of_job(const Path& root, double due) {
    return root / "jobs" / fmt::format("{:.0f}", due);
}

}  // namespace

ScheduleDirectory ScheduleDirectory::of(const std::string& id) {
    return ScheduleDirectory(home_directory() / "schedules" / id);
}

std::vector<Schedule> ScheduleDirectory::all() {
    std::vector<Schedule> schedules;
    for (const auto& id : list_directory(home_directory() / "schedules")) {
        if (auto schedule = of(id).read()) schedules.push_back(std::move(*schedule));
    }
    return schedules;
}

void ScheduleDirectory::write(const Schedule& schedule, const Environment& environment) const {
    make_directories(root_ / "firings");
    replace_file(root_ / environment_name, pack_environment(environment), 0600);
    // A remote's address may hold a token.
    replace_file(root_ / schedule_name, encode(schedule), 0600);
    make_log_private();
}

void ScheduleDirectory::make_log_private() const {
    ::fchmod(open_for_append(log(), 0600).get(), 0600);
}

std::optional<Schedule> ScheduleDirectory::read() const {
    return read_stored<Schedule>(root_ / schedule_name);
}

Environment ScheduleDirectory::read_environment() const {
    return unpack_environment(read_if_present(root_ / environment_name).value_or(""));
}

void ScheduleDirectory::remove(bool keeps_clone) const {
    remove_tree(root_ / schedule_name);
    remove_tree(keeps_clone ? root_ / environment_name : root_);
}

bool ScheduleDirectory::claim_start(const ScheduledStart& start) const {
    return write_once(file_of(root_, start), encode(start));
}

void ScheduleDirectory::record_start(const ScheduledStart& start) const {
    replace_file(file_of(root_, start), encode(start));
}

std::vector<ScheduledStart> ScheduleDirectory::latest_starts() const {
    std::vector<ScheduledStart> starts;
    for (Strings names = list_directory(root_ / "firings");
         !names.empty() && (starts.empty() || starts.back().run.empty()); names.pop_back()) {
        const Path file = root_ / "firings" / names.back();
        starts.push_back(decode<ScheduledStart>(read_file(file), file));
    }
    return starts;
}

double ScheduleDirectory::last_due() const {
    // Jobs that have waited in the queue may start in any order.
    constexpr std::size_t enough = 4;
    const Strings names = list_directory(root_ / "firings");
    double due = 0;
    for (std::size_t i = names.size() - std::min(names.size(), enough); i < names.size(); ++i) {
        const Path file = root_ / "firings" / names[i];
        due = std::max(due, decode<ScheduledStart>(read_file(file), file).due);
    }
    return due;
}

ScheduleDirectory::Jobs ScheduleDirectory::read_jobs() const {
    Jobs jobs;
    for (const auto& name : list_directory(root_ / "jobs")) {
        const auto due = parse_number(name);
        const auto job = due ? read_if_present(root_ / "jobs" / name) : std::nullopt;
        if (job) jobs.emplace(*due, *job);
    }
    return jobs;
}

void ScheduleDirectory::record_job(double due, const std::string& job) const {
    make_directories(root_ / "jobs");
    replace_file(file_of_job(root_, due), job);
}

void ScheduleDirectory::forget_job(double due) const {
    remove_tree(file_of_job(root_, due));
}

}  // namespace daisyflow
