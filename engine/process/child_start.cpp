#include "process/child_start.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>

#include "base/text.h"
#include "base/time.h"
#include "process/signals.h"
#include "process/spawn_reply.h"

namespace daisyflow {
namespace {

// Prepares the arguments of posix_spawn, so that this work is done before the clock starts.
class Spawner {
public:
    // If `channel` is given, this starts the spawn helper and passes it that as descriptor 3.
    Spawner(const Launch& launch, short group_flag, int channel = -1)
        : arguments_(launch.arguments) {
        const auto found = find_program(arguments_.at(0), launch.environment, launch.directory);
        if (!found) throw CannotStart("cannot start " + arguments_[0] + ": no such program");
        program_ = *found;
        if (channel >= 0) {
            arguments_.insert(arguments_.begin(), {launch.spawn_helper, program_});
            program_ = launch.spawn_helper;
        }
        if (launch.environment != nullptr) {
            for (const auto& [name, value] : *launch.environment) {
                variables_.push_back(std::string(name).append("=").append(value));
            }
            envp_ = pointers_to(variables_);
        }
        argv_ = pointers_to(arguments_);
        set_attributes(group_flag);
        set_files(launch, channel);
    }
    Spawner(const Spawner&) = delete;
    Spawner& operator=(const Spawner&) = delete;
    ~Spawner() {
        posix_spawn_file_actions_destroy(&actions_);
        posix_spawnattr_destroy(&attributes_);
    }

    [[nodiscard]] pid_t spawn() const {
        pid_t pid = 0;
        const int error = posix_spawn(&pid, program_.c_str(), &actions_, &attributes_, argv_.data(),
                                      envp_.empty() ? environ : envp_.data());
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

    void set_attributes(short group_flag) {
        posix_spawnattr_init(&attributes_);
        sigset_t signals{};
        sigemptyset(&signals);
        posix_spawnattr_setsigmask(&attributes_, &signals);
        sigfillset(&signals);
        posix_spawnattr_setsigdefault(&attributes_, &signals);
        posix_spawnattr_setflags(
            &attributes_,
            static_cast<short>(POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | group_flag));
    }

    void set_files(const Launch& launch, int channel) {
        posix_spawn_file_actions_init(&actions_);
        int target = 0;
        for (const int source : {launch.input, launch.output, launch.errors}) {
            if (source >= 0) {
                posix_spawn_file_actions_adddup2(&actions_, source, target++);
            } else {
                posix_spawn_file_actions_addopen(&actions_, target++, "/dev/null", O_RDWR, 0);
            }
        }
        if (channel >= 0) posix_spawn_file_actions_adddup2(&actions_, channel, target++);
#if __GLIBC_PREREQ(2, 34)
        // A detached worker that inherited a pipe from daisyflow's caller would keep it waiting.
        posix_spawn_file_actions_addclosefrom_np(&actions_, target);
#endif
        if (!launch.directory.empty()) {
            posix_spawn_file_actions_addchdir_np(&actions_, launch.directory.c_str());
        }
    }

    Strings arguments_;
    Strings variables_;
    Path program_;
    std::vector<char*> argv_;
    std::vector<char*> envp_;
    posix_spawnattr_t attributes_{};
    posix_spawn_file_actions_t actions_{};
};

bool is_executable_file(const Path& path) {
    struct stat status {};
    return ::stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) &&
           ::access(path.c_str(), X_OK) == 0;
}

}  // namespace

Child::Child(const Launch& launch) {
    if (!launch.spawn_helper.empty() && start_through_helper(launch)) return;
    const Spawner spawner(launch, POSIX_SPAWN_SETPGROUP);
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
        spawn_helper_ = Spawner(launch, POSIX_SPAWN_SETPGROUP, other_end.get()).spawn();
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
    return Spawner(launch, POSIX_SPAWN_SETSID).spawn();
}

}  // namespace daisyflow
