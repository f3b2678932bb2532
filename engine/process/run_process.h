// Starts a child process, reads its output, times it, and stops it at a deadline.
#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/environment_variables.h"
#include "base/error.h"
#include "base/files.h"

namespace daisyflow {

// The program is missing, or the system cannot execute it.
class CannotStart : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

struct Launch {
    Strings arguments;                         // the first is looked up in the child's PATH
    const Environment* environment = nullptr;  // null: this process's
    Path directory;                            // empty: this process's
    int input = -1;                            // these three are /dev/null when -1
    int output = -1;
    int errors = -1;

    // The path of the spawn helper, if `max_rss` is wanted. A new process inherits the peak memory
    // use of the process that forks it, so this tiny program does the fork. The command is still a
    // child of this process.
    Path spawn_helper;
};

// The read end of a pipe, and the function that receives its content.
struct PipeReader {
    int descriptor;
    std::function<void(std::string_view)> sink;
};

[[nodiscard]] std::vector<int> descriptors_of(const std::vector<PipeReader>& readers);

// Reads at most one pipe capacity from each, so that it returns even if a writer never pauses.
void read_pipes(const std::vector<PipeReader>& readers);

struct WaitOptions {
    double deadline = 0;             // by steady_time()
    double stop_grace_seconds = 0;   // how long the child may continue after a stop request
    std::vector<PipeReader> drains;  // the pipes to read while waiting
    std::function<void()> once_started;
    std::function<void()> each_second;
    bool reaps_orphans = false;  // for a subreaper: also reaps the orphans that it adopted
};

struct Outcome {
    enum class End { exited, signalled, timed_out, stopped };
    End end = End::exited;
    int code = 0;          // the exit status or the signal
    double seconds = 0;    // from just before the start to just after the end
    double suspended = 0;  // about how long this process was suspended, which delays the deadline

    // These cover the child and the descendants that it waited for.
    double cpu_seconds = 0;
    double system_seconds = 0;  // the part of cpu_seconds spent in the kernel
    double max_rss = 0;         // bytes, of the largest process; 0 without the spawn helper

    [[nodiscard]] bool died_of(int signal) const;  // also true for a shell's status of 128 + signal

    [[nodiscard]] static Outcome from_wait_status(int status);
    [[nodiscard]] bool succeeded() const { return end == End::exited && code == 0; }

    // Returns "exited with status 3" or "was killed by SIGSEGV (Segmentation fault)".
    [[nodiscard]] std::string describe() const;
};

// Finds the executable file that a shell in `directory` would run for `name`.
[[nodiscard]] std::optional<Path> find_program(const std::string& name,
                                               const Environment* environment = nullptr,
                                               const Path& directory = {});

// Runs the child to its end in a process group of its own. At the deadline or on a stop request
// the group gets SIGTERM, then SIGKILL. Throws CannotStart.
[[nodiscard]] Outcome run_process(const Launch& launch, const WaitOptions& watch);

// Starts a child in a session of its own, which outlives this process.
[[nodiscard]] pid_t start_detached(const Launch& launch);

// capture() is for a program with little output. After a stop request it gets half a second. It is
// stopped as soon as `is_hopeless` holds for its error output.
struct CapturedProcess {
    Outcome outcome;
    std::string output;
    std::string errors;
};
[[nodiscard]] CapturedProcess capture(Launch launch, double seconds, std::string_view input = {},
                                      bool (*is_hopeless)(std::string_view) = nullptr);

}  // namespace daisyflow
