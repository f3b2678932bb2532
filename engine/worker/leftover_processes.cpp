#include "worker/leftover_processes.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <set>

#include "base/error.h"
#include "base/time.h"
#include "process/signals.h"

namespace daisyflow {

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

bool is_among(const ProcessEntry& child, const std::vector<ProcessEntry>& excluded) {
    return std::ranges::any_of(excluded, [&](const ProcessEntry& other) {
        return (child.pid == other.pid && child.started == other.started) ||
               child.group == other.group;
    });
}

std::size_t end_leftovers(const std::vector<ProcessEntry>& excluded) {
    return end_children_except(
        [&](const ProcessEntry& child) { return is_among(child, excluded); });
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

}  // namespace daisyflow
