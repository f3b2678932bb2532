#include "process/signals.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <cmath>
#include <csignal>

#include "base/file_descriptor.h"
#include "base/time.h"

namespace daisyflow {
namespace {

std::atomic<int> stop_signal{0};
std::atomic<bool> continued{false};
std::atomic<int> wake_writer{-1};

void note(int signal) {
    const int saved = errno;
    if (signal == SIGINT || signal == SIGTERM) stop_signal = signal;
    if (signal == SIGCONT) continued = true;
    // A full pipe has woken the waiter already.
    [[maybe_unused]] const auto written = ::write(wake_writer, "", 1);
    errno = saved;
}

void handle(int signal) {
    struct sigaction action {};
    action.sa_handler = note;
    action.sa_flags = SA_RESTART | SA_NOCLDSTOP;
    ::sigaction(signal, &action, nullptr);
}

int wake_reader() {
    static const Pipe pipe = [] {
        Pipe made;
        ::fcntl(made.writer.get(), F_SETFL, O_NONBLOCK);
        wake_writer = made.writer.get();
        handle(SIGCHLD);
        return made;
    }();
    return pipe.reader.get();
}

}  // namespace

void catch_stop_signals() {
    watch_children();
    for (const int signal : {SIGINT, SIGTERM, SIGCONT}) handle(signal);
}

bool stop_requested() {
    return stop_signal != 0;
}

bool stopped_by_user() {
    return stop_signal == SIGINT;
}

void clear_stop_request() {
    stop_signal = 0;
}

bool take_continued() {
    return continued.exchange(false);
}

void watch_children() {
    wake_reader();
}

void wait_for_event(double seconds, const std::vector<int>& descriptors) {
    std::vector<pollfd> watched{{wake_reader(), POLLIN, 0}};
    for (const int descriptor : descriptors) watched.push_back({descriptor, POLLIN, 0});
    const double milliseconds = std::ceil(std::clamp(seconds, 0.0, 3600.0) * 1000);
    const int ready = ::poll(watched.data(), watched.size(), static_cast<int>(milliseconds));
    if (ready < 0 || watched[0].revents != 0) {
        std::array<char, 256> wakes{};
        [[maybe_unused]] const auto got = ::read(wake_reader(), wakes.data(), wakes.size());
    }
}

void sleep_unless_stopped(double seconds) {
    const double end = steady_time() + seconds;
    while (!stop_requested() && steady_time() < end) wait_for_event(end - steady_time());
}

}  // namespace daisyflow
