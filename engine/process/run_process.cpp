#include "process/run_process.h"

#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>

#include "base/error.h"
#include "base/time.h"
#include "process/child_start.h"
#include "process/signals.h"

namespace daisyflow {
namespace {

// Between SIGTERM and SIGKILL: enough for srun or mpirun to end their ranks.
constexpr double grace_seconds = 2;

constexpr int shell_signal_base = 128;

double seconds_of(const timeval& time) {
    return static_cast<double>(time.tv_sec) + 1e-6 * static_cast<double>(time.tv_usec);
}

void add_usage(const rusage& usage, Outcome& outcome) {
    outcome.cpu_seconds += seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime);
    outcome.system_seconds += seconds_of(usage.ru_stime);
    outcome.max_rss = std::max(outcome.max_rss, 1024 * static_cast<double>(usage.ru_maxrss));
}

// Reaps the orphans that have ended. Nobody else waited for those in the child's process group, so
// their resource use is added to the child's.
void reap_orphans(pid_t child, Outcome& outcome) {
    while (true) {
        siginfo_t ended{};
        ::waitid(P_ALL, 0, &ended, WEXITED | WNOHANG | WNOWAIT);
        if (ended.si_pid == 0 || ended.si_pid == child) return;
        const bool is_its_own = ::getpgid(ended.si_pid) == child;
        rusage usage{};
        if (::wait4(ended.si_pid, nullptr, WNOHANG, &usage) <= 0) return;
        if (is_its_own) add_usage(usage, outcome);
    }
}

// Waits for the process. Returns nothing if the deadline or a stop request came first.
std::optional<Outcome> await(pid_t pid, double started, const WaitOptions& watch) {
    const std::vector<int> descriptors = descriptors_of(watch.drains);
    double deadline = watch.deadline;
    Outcome outcome;
    for (double tick = started + 1;;) {
        if (stop_requested())
            deadline = std::min(deadline, steady_time() + watch.stop_grace_seconds);
        wait_for_event(std::min(deadline, tick) - steady_time(), descriptors);
        int status = 0;
        rusage usage{};
        const bool has_ended = ::wait4(pid, &status, WNOHANG, &usage) == pid;
        const double now = steady_time();
        if (watch.reaps_orphans) reap_orphans(pid, outcome);
        if (now > tick + 1) {
            outcome.suspended += now - tick;
            deadline += now - tick;
        }
        read_pipes(watch.drains);
        if (has_ended) {
            const Outcome end = Outcome::from_wait_status(status);
            outcome.end = end.end;
            outcome.code = end.code;
            outcome.seconds = now - started;
            add_usage(usage, outcome);
            return outcome;
        }
        if (now >= deadline) return std::nullopt;
        if (now >= tick) {
            tick = now + 1;
            if (watch.each_second) watch.each_second();
        }
    }
}

void end_group(pid_t pid, const std::vector<PipeReader>& readers) {
    // A process stuck in a driver survives even SIGKILL, so both waits have a time limit.
    for (const int signal : {SIGTERM, SIGKILL}) {
        ::kill(-pid, signal);
        const double now = steady_time();
        if (await(pid, now, {now + grace_seconds, grace_seconds, readers})) return;
    }
}

std::string signal_name(int signal) {
    static const std::map<int, std::string> names{
        {SIGHUP, "HUP"},   {SIGINT, "INT"},   {SIGQUIT, "QUIT"}, {SIGILL, "ILL"},
        {SIGTRAP, "TRAP"}, {SIGABRT, "ABRT"}, {SIGBUS, "BUS"},   {SIGFPE, "FPE"},
        {SIGKILL, "KILL"}, {SIGSEGV, "SEGV"}, {SIGPIPE, "PIPE"}, {SIGTERM, "TERM"},
        {SIGXCPU, "XCPU"}, {SIGXFSZ, "XFSZ"}};
    const auto found = names.find(signal);
    if (found == names.end()) return fmt::format("signal {}", signal);
    return fmt::format("SIG{} (signal {}, {})", found->second, signal, ::strsignal(signal));
}

}  // namespace

Outcome Outcome::from_wait_status(int status) {
    if (WIFSIGNALED(status)) return {End::signalled, WTERMSIG(status), 0};
    return {End::exited, WEXITSTATUS(status), 0};
}

bool Outcome::died_of(int signal) const {
    return (end == End::signalled && code == signal) ||
           (end == End::exited && code == shell_signal_base + signal);
}

std::string Outcome::describe() const {
    if (end == End::signalled) return "was killed by " + signal_name(code);
    if (end == End::timed_out) return "did not end within " + format_duration(seconds);
    if (end == End::stopped) return "was interrupted";
    std::string text = fmt::format("exited with status {}", code);
    if (code == 126) return text + " (the command cannot be executed)";
    if (code == 127) return text + " (command or library not found)";
    if (code > shell_signal_base && code <= shell_signal_base + SIGSYS) {
        return text + ", which a shell reports for " + signal_name(code - shell_signal_base);
    }
    return text;
}

Outcome run_process(const Launch& launch, const WaitOptions& watch) {
    watch_children();
    const Child child(launch);
    try {
        if (watch.once_started) watch.once_started();
        if (auto outcome = await(child.pid, child.started, watch)) {
            if (!child.used_spawn_helper()) outcome->max_rss = 0;
            return *outcome;
        }
    } catch (const std::exception&) {
        end_group(child.pid, {});
        throw;
    }
    const bool stopped = stop_requested();
    const double seconds = steady_time() - child.started;
    end_group(child.pid, watch.drains);
    return {stopped ? Outcome::End::stopped : Outcome::End::timed_out, 0, seconds};
}

CapturedProcess capture(Launch launch, double seconds, std::string_view input,
                        bool (*is_hopeless)(std::string_view)) {
    struct Hopeless : std::exception {};
    const Descriptor source(::memfd_create("input", MFD_CLOEXEC));
    if (!source.is_open()) throw_errno("cannot make a child's input");
    source.write_all(input, "a child's input");
    ::lseek(source.get(), 0, SEEK_SET);
    const Pipe output;
    const Pipe errors;
    launch.input = source.get();
    launch.output = output.writer.get();
    launch.errors = errors.writer.get();
    CapturedProcess captured;
    WaitOptions watch{.deadline = steady_time() + seconds, .stop_grace_seconds = 0.5};
    watch.drains = {{output.reader.get(), [&](auto bytes) { captured.output += bytes; }},
                    {errors.reader.get(), [&](auto bytes) {
                         captured.errors += bytes;
                         if (is_hopeless != nullptr && is_hopeless(captured.errors))
                             throw Hopeless();
                     }}};
    try {
        captured.outcome = run_process(launch, watch);
    } catch (const Hopeless&) {
        captured.outcome.end = Outcome::End::stopped;
    }
    return captured;
}

std::vector<int> descriptors_of(const std::vector<PipeReader>& readers) {
    std::vector<int> descriptors(readers.size());
    std::ranges::transform(readers, descriptors.begin(), &PipeReader::descriptor);
    return descriptors;
}

void read_pipes(const std::vector<PipeReader>& readers) {
    constexpr int most_reads = 16;
    thread_local std::array<char, 1U << 16U> buffer{};
    for (const auto& reader : readers) {
        for (int i = 0; i < most_reads; ++i) {
            const auto got = ::read(reader.descriptor, buffer.data(), buffer.size());
            if (got > 0) reader.sink({buffer.data(), static_cast<std::size_t>(got)});
            if (got < static_cast<ssize_t>(buffer.size())) break;
        }
    }
}

}  // namespace daisyflow
