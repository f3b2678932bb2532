// Looks at the processes of a running command, at intervals that grow so that it costs little.
#pragma once

#include <functional>
#include <string>

#include "process/run_process.h"

namespace daisyflow {

// Returns the start of /proc/PID/NAME, or an empty string if the process has ended.
[[nodiscard]] std::string process_file(const std::string& pid, const std::string& name,
                                       std::size_t most_bytes = 4096);

class ProcessScan {
public:
    struct Intervals {
        double first = 0;  // seconds
        double growth = 1;
        double longest = 0;
    };

    // Returns whether the process's children are to be visited too.
    using Visit = std::function<bool(const std::string& pid)>;

    // Call this just before the command starts, and read the result while it runs.
    [[nodiscard]] PipeReader start(Intervals intervals, Visit visit);

    // Makes the current scan the last.
    void stop() { is_stopped_ = true; }

private:
    void schedule(double seconds);
    void scan();

    Intervals intervals_;
    Visit visit_;
    Descriptor timer_;
    double interval_ = 0;
    Strings earlier_children_;  // by pid
    bool is_stopped_ = false;
};

}  // namespace daisyflow
