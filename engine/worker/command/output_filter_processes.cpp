#include "worker/command/output_filter_processes.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "base/time.h"
#include "process/pipe_reader.h"
#include "process/signals.h"
#include "store/workspace/file_listing.h"
#include "worker/leftover_processes.h"

namespace daisyflow {
namespace {

namespace fs = std::filesystem;

enum class Role { filter, starting_filter, other };

// A filter that is still starting has its pipe on a descriptor other than standard input.
Role role_of(const ProcessEntry& process) {
    if (process.session != ::getsid(0)) return Role::other;  // a daemon
    Role role = Role::other;
    for (const Path& entry : entries_of(fmt::format("/proc/{}/fd", process.pid))) {
        // The link's own permissions say how the file was opened.
        struct stat link {};
        if (::lstat(entry.c_str(), &link) != 0 || (link.st_mode & S_IWUSR) != 0) continue;
        std::error_code is_closed;
        if (!fs::is_fifo(entry, is_closed)) continue;
        const bool is_named = fs::read_symlink(entry, is_closed).is_absolute();
        if (is_named || entry.filename() == "0") return Role::filter;
        role = Role::starting_filter;
    }
    return role;
}

bool is_running(pid_t pid) {
    return ::waitpid(pid, nullptr, WNOHANG) == 0;
}

// An exiting process has already closed its files, and does not count as a leftover.
bool is_ending(pid_t pid) {
    std::error_code error;
    return fs::read_symlink(fmt::format("/proc/{}/exe", pid), error).empty() &&
           error == std::errc::no_such_file_or_directory;
}

bool is_filter(const ProcessEntry& process, double deadline) {
    Role role = role_of(process);
    while ((role == Role::starting_filter || is_ending(process.pid)) && steady_time() < deadline) {
        if (!is_running(process.pid)) return true;
        wait_for_event(0.005);
        role = role_of(process);
    }
    return role == Role::filter;
}

std::string name_of_process(pid_t pid) {
    const auto name = read_if_present(fmt::format("/proc/{}/comm", pid));
    return printable(trim(name.value_or("unknown")));
}

}  // namespace

LeftoverProcesses finish_filters(const std::vector<ProcessEntry>& excluded,
                                 const std::vector<PipeReader>& readers, double deadline) {
    constexpr double time_to_start = 0.5;
    double round_start = steady_time();
    LeftoverProcesses leftovers;
    std::set<pid_t> filters;
    const auto is_kept = [&](const ProcessEntry& child) {
        if (is_among(child, excluded)) return true;
        if (!filters.contains(child.pid) && is_filter(child, round_start + time_to_start))
            filters.insert(child.pid);
        return filters.contains(child.pid);
    };
    // The worker adopts the children of a finished filter, and handles them in the next iteration.
    for (leftovers.ended = end_children_except(is_kept); !filters.empty();
         leftovers.ended += end_children_except(is_kept)) {
        const double start = steady_time();
        while (!filters.empty() && steady_time() < deadline && !stop_requested()) {
            if (std::erase_if(filters, [](pid_t pid) { return !is_running(pid); }) == 0)
                wait_for_event(std::min(1.0, deadline - steady_time()), descriptors_of(readers));
            read_pipes(readers);
        }
        round_start = steady_time();
        leftovers.filter_seconds += round_start - start;
        std::erase_if(filters, [](pid_t pid) { return !is_running(pid); });
        if (filters.empty()) continue;
        leftovers.unfinished = name_of_process(*filters.begin());
        leftovers.ended += end_leftovers(excluded);
        break;
    }
    read_pipes(readers);
    return leftovers;
}

}  // namespace daisyflow
