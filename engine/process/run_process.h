// Starting a child process, reading its output, timing it, and ending it at a deadline.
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

// The program is missing, or is nothing that the system can run.
class CannotStart : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

struct Launch {
    Strings arguments;                         // the first is looked up in the child's PATH
    const Environment* environment = nullptr;  // null: ours
    Path directory;                            // empty: ours
    int input = -1;                            // these three are /dev/null when -1
    int output = -1;
    int errors = -1;

    // daisyflow-midwife. A process starts out with the peak memory of the one that made it, so one
    // whose own is wanted is made by this small program, as a child of ours all the same.
    Path spawn_helper;
};

// What a pipe's content is handed to.
struct PipeReader {
    int descriptor;
    std::function<void(std::string_view)> sink;
};

struct WaitOptions {
    double deadline = 0;  // by steady_time()
    double stop_grace_seconds =
        0;  // seconds that the child is given to finish after a stop request
    std::vector<PipeReader> drains;
    std::function<void()> once_started;
    std::function<void()> each_second;
    bool reaps_orphans = false;  // for a subreaper, whose other children are not its own
};

struct Outcome {
    enum class End { exited, signalled, timed_out, stopped };
    End end = End::exited;
    int code = 0;        // the exit status or the signal
    double seconds = 0;  // from just before the start to just after the end
    double suspended =
        0;  // about how many of them this process stood still; they delay the deadline

    // Of the child and of the descendants that were waited for.
    double cpu_seconds = 0;
    double system_seconds = 0;  // of those
    double max_rss = 0;         // bytes of the largest; 0 unless a midwife started it

    [[nodiscard]] bool died_of(int signal) const;  // also as a shell reports it

    [[nodiscard]] static Outcome from_wait_status(int status);
    [[nodiscard]] bool succeeded() const { return end == End::exited && code == 0; }

    // "exited with status 3", "was killed by SIGSEGV (Segmentation fault)".
    [[nodiscard]] std::string describe() const;
};

// The executable file that a shell in `directory` would run for `name`.
[[nodiscard]] std::optional<Path> find_program(const std::string& name,
                                               const Environment* environment = nullptr,
                                               const Path& directory = {});

// Runs the child to its end in a process group of its own. At the deadline or on a stop request
// the group gets SIGTERM, then SIGKILL. Throws CannotStart.
[[nodiscard]] Outcome run_process(const Launch& launch, const WaitOptions& watch);

// Starts a child in a session of its own, which outlives this process.
[[nodiscard]] pid_t start_detached(const Launch& launch);

// For a program whose output is known to be small. A stop request gives it half a second.
struct CapturedProcess {
    Outcome outcome;
    std::string output;
    std::string errors;
};
[[nodiscard]] CapturedProcess capture(Launch launch, double seconds, std::string_view input = {});

}  // namespace daisyflow
