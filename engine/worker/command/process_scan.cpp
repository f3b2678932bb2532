#include "worker/command/process_scan.h"

#include <fmt/core.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"

namespace daisyflow {
namespace {

Strings children_of(const std::string& pid) {
    return split(process_file(pid, fmt::format("task/{}/children", pid)), " ");
}

}  // namespace

std::string process_file(const std::string& pid, const std::string& name, std::size_t most_bytes) {
    try {
        return read_if_present(Path("/proc") / pid / name, 0, most_bytes).value_or("");
    } catch (const SystemError&) {
        return "";
    }
}

PipeReader ProcessScan::start(Intervals intervals, Visit visit) {
    intervals_ = intervals;
    visit_ = std::move(visit);
    is_stopped_ = false;
    earlier_children_ = children_of(std::to_string(::getpid()));
    timer_ = Descriptor(::timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC));
    if (!timer_.is_open()) throw_errno("cannot make a timer");
    schedule(intervals.first);
    return {timer_.get(), [this](std::string_view) { scan(); }};
}

void ProcessScan::schedule(double seconds) {
    interval_ = seconds;
    itimerspec when{};
    when.it_value = {static_cast<time_t>(seconds), std::lround(std::fmod(seconds, 1) * 1e9)};
    ::timerfd_settime(timer_.get(), 0, &when, nullptr);
}

void ProcessScan::scan() {
    constexpr std::size_t most_processes = 32;
    Strings pids = children_of(std::to_string(::getpid()));
    std::erase_if(pids, [this](const auto& pid) { return contains(earlier_children_, pid); });
    for (std::size_t i = 0; i < std::min(pids.size(), most_processes); ++i) {
        if (visit_(pids[i])) add_all_new(pids, children_of(pids[i]));
    }
    if (!is_stopped_) schedule(std::min(intervals_.growth * interval_, intervals_.longest));
}

}  // namespace daisyflow
