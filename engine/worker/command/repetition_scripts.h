// Runs `before_each` and `after_each` around every run of a command, and keeps their time out of
// the decision on how often to repeat it.
#pragma once

#include <vector>

#include "worker/command/output_reader.h"

namespace daisyflow {

class RepetitionScripts {
public:
    RepetitionScripts(const Benchmark& benchmark, const OutputReader& output, Execution& execution)
        : benchmark_(benchmark), output_(output), execution_(execution) {}

    // Both scripts get the environment and the output folder of `command`. They throw CaseStopped.
    // This one then guards the result files, so that what the script wrote is not read as a figure.
    void run_before(const Script& command, OutputReader::Files& files);

    // If the command has failed, a failure of the script is only a warning.
    void run_after(const Script& command, bool has_command_failed);

    [[nodiscard]] bool has_failed() const { return has_failed_; }

    // Call this between the warm-ups and the timed repetitions.
    void start_repetitions();
    [[nodiscard]] bool needs_repetition(const std::vector<double>& samples, double time_left) const;

private:
    void run(const std::string& what, const std::string& text, Script script);

    const Benchmark& benchmark_;
    const OutputReader& output_;
    Execution& execution_;
    bool has_failed_ = false;
    double start_ = 0;
    double seconds_ = 0;  // of both scripts since `start_`
};

}  // namespace daisyflow
