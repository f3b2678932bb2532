#include "process/child_start.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>

#include "base/text.h"
#include "base/time.h"
#include "process/signals.h"
#include "process/spawn_reply.h"

namespace daisyflow {
namespace {

enum class Leads { group, session };

// Prepares a child's start, so that this work is done before the clock starts. posix_spawn can
// change folder and close all descriptors only from glibc 2.34 on, and a release runs on 2.28.
class Spawner {
public:
    // If `channel` is given, this starts the spawn helper and passes it that as descriptor 3.
    Spawner(const Launch& launch, Leads leads, int channel = -1)
        : arguments_(launch.arguments),
          directory_(launch.directory),
          leads_(leads),
          passed_{launch.input, launch.output, launch.errors} {
        const auto found = find_program(arguments_.at(0), launch.environment, launch.directory);
        if (!found) throw CannotStart("cannot start " + arguments_[0] + ": no such program");
        program_ = *found;
        if (channel >= 0) {
            arguments_.insert(arguments_.begin(), {launch.spawn_helper, program_});
            program_ = launch.spawn_helper;
            passed_.push_back(channel);
        }
        if (launch.environment != nullptr) {
            for (const auto& [name, value] : *launch.environment) {
                variables_.push_back(std::string(name).append("=").append(value));
            }
            envp_ = pointers_to(variables_);
        }
        argv_ = pointers_to(arguments_);
        // A detached worker that inherited a pipe from daisyflow's caller would keep it waiting.
        for (const std::string& name : list_directory("/proc/self/fd")) {
            if (std::stoul(name) >= passed_.size()) closed_.push_back(std::stoi(name));
        }
    }
    Spawner(const Spawner&) = delete;
    Spawner& operator=(const Spawner&) = delete;

    [[nodiscard]] pid_t spawn() const {
        // The child shares this memory until it calls execve, so no handler may run in it.
        sigset_t all{};
        sigset_t before{};
        sigfillset(&all);
        ::pthread_sigmask(SIG_SETMASK, &all, &before);
        volatile int error = 0;
        // NOLINTBEGIN(clang-analyzer-*.vfork,clang-analyzer-unix.Vfork): it makes only system calls
        const pid_t pid = ::vfork();
        if (pid == 0) {
            become_program();
            error = errno;
            ::_exit(127);
        }
        // NOLINTEND(clang-analyzer-*.vfork,clang-analyzer-unix.Vfork)
        if (pid < 0) error = errno;
        if (pid > 0 && error != 0) ::waitpid(pid, nullptr, 0);
        ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
        if (error != 0)
            throw CannotStart("cannot start " + arguments_[0] + ": " + std::strerror(error));
        return pid;
    }

private:
    static std::vector<char*> pointers_to(Strings& strings) {
        std::vector<char*> pointers(strings.size() + 1, nullptr);
        std::ranges::transform(strings, pointers.begin(), [](auto& text) { return text.data(); });
        return pointers;
    }

    // A negative source stands for /dev/null.
    static bool pass(int source, int target) {
        if (source < 0) source = ::open("/dev/null", O_RDWR | O_CLOEXEC);
        return (source == target ? ::fcntl(target, F_SETFD, 0) : ::dup2(source, target)) >= 0;
    }

    // Runs in the child, and returns only on failure, with errno set.
    [[gnu::noinline]] void become_program() const {
        for (int number = 1; number < NSIG; ++number) (void)::signal(number, SIG_DFL);
        if ((leads_ == Leads::session ? ::setsid() : ::setpgid(0, 0)) < 0) return;
        int target = 0;
        for (const int source : passed_) {
            if (!pass(source, target++)) return;
        }
        for (const int descriptor : closed_) ::close(descriptor);
        if (!directory_.empty() && ::chdir(directory_.c_str()) != 0) return;
        sigset_t none{};
        sigemptyset(&none);
        ::sigprocmask(SIG_SETMASK, &none, nullptr);
        ::execve(program_.c_str(), argv_.data(), envp_.empty() ? environ : envp_.data());
    }

    Strings arguments_;
    Strings variables_;
    Path program_;
    Path directory_;
    Leads leads_;
    std::vector<int> passed_;  // these become the child's descriptors 0, 1, and so on
    std::vector<int> closed_;
    std::vector<char*> argv_;
    std::vector<char*> envp_;
};

bool is_executable_file(const Path& path) {
    struct stat status {};
    return ::stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) &&
           ::access(path.c_str(), X_OK) == 0;
}

}  // namespace

Child::Child(const Launch& launch) {
    if (!launch.spawn_helper.empty() && start_through_helper(launch)) return;
    const Spawner spawner(launch, Leads::group);
    started = steady_time();
    pid = spawner.spawn();
}

bool Child::start_through_helper(const Launch& launch) {
    std::array<int, 2> ends{};
    if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
        throw_errno("cannot start a child");
    channel_ = Descriptor(ends[0]);
    {
        const Descriptor other_end(ends[1]);
        spawn_helper_ = Spawner(launch, Leads::group, other_end.get()).spawn();
    }
    SpawnReply reply;
    while (::read(channel_.get(), &reply, sizeof reply) < 0 && errno == EINTR) {
    }
    if (reply.pid > 0 && reply.error == 0) {
        pid = reply.pid;
        started = reply.started;
        return true;
    }
    if (reply.pid > 0) ::waitpid(reply.pid, nullptr, 0);
    stop_spawn_helper();
    return false;
}

// The helper waits until now, because its exit would have disturbed the measurement.
void Child::stop_spawn_helper() {
    const pid_t spawn_helper = std::exchange(spawn_helper_, 0);
    if (spawn_helper == 0 || ::waitpid(spawn_helper, nullptr, WNOHANG) != 0) return;
    ::kill(spawn_helper, SIGKILL);
    ::waitpid(spawn_helper, nullptr, 0);
}

std::optional<Path> find_program(const std::string& name, const Environment* environment,
                                 const Path& directory) {
    if (contains(name, '/')) {
        return is_executable_file(directory / name) ? std::optional(Path(name)) : std::nullopt;
    }
    std::string search = variable("PATH");
    if (environment != nullptr) search = resolver_for(*environment)("PATH").value_or("");
    for (const auto& folder : split(search.empty() ? "/usr/bin:/bin" : search, ":")) {
        Path candidate = Path(folder) / name;
        if (is_executable_file(directory / candidate)) return candidate;
    }
    return std::nullopt;
}

pid_t start_detached(const Launch& launch) {
    watch_children();
    return Spawner(launch, Leads::session).spawn();
}

}  // namespace daisyflow
