#include "worker/leftover_processes.h"

#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <functional>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "base/time.h"
#include "process/run_process.h"
#include "process/signals.h"
#include "store/workspace/file_listing.h"

namespace daisyflow {
namespace {

// Whether the child is one of the `excluded`, or shares the process group of one.
bool is_among(const ProcessEntry& child, const std::vector<ProcessEntry>& excluded) {
    return std::ranges::any_of(excluded, [&](const ProcessEntry& other) {
        return (child.pid == other.pid && child.started == other.started) ||
               child.group == other.group;
    });
}

std::size_t end_children_except(const std::function<bool(const ProcessEntry&)>& is_excluded) {
    // A process stuck in a driver survives SIGKILL, so the wait has a limit.
    constexpr double seconds_until_kill = 0.5;
    constexpr double most_seconds = 5;
    const double start = steady_time();
    std::set<pid_t> ended;
    // The worker adopts the children of an ended process, and ends them in the next iteration.
    while (steady_time() < start + most_seconds) {
        auto children = current_children();
        std::erase_if(children, is_excluded);
        if (children.empty()) break;
        for (const auto& child : children) {
            const bool is_new = !child.zombie && ended.insert(child.pid).second;
            if (steady_time() > start + seconds_until_kill) {
                ::kill(child.pid, SIGKILL);
            } else if (is_new) {
                ::kill(child.pid, SIGTERM);
            }
        }
        wait_for_event(0.02);
    }
    return ended.size();
}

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

void adopt_orphans() {
    // EINVAL comes from qemu-user, which does not support this request.
    if (::prctl(PR_SET_CHILD_SUBREAPER, 1) != 0 && errno != EINVAL)
        throw_errno("cannot adopt orphaned processes");
}

std::vector<ProcessEntry> current_children() {
    pid_t reaped = 0;
    while ((reaped = ::waitpid(-1, nullptr, WNOHANG)) > 0) continue;
    if (reaped < 0) return {};  // there are no children, so /proc need not be read
    auto processes = list_processes();
    std::erase_if(processes,
                  [self = ::getpid()](const auto& process) { return process.parent != self; });
    return processes;
}

std::size_t end_leftovers(const std::vector<ProcessEntry>& excluded) {
    return end_children_except(
        [&](const ProcessEntry& child) { return is_among(child, excluded); });
}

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
