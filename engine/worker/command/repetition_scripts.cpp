#include "worker/command/repetition_scripts.h"

#include "base/time.h"
#include "stats/sample_statistics.h"

namespace daisyflow {

void RepetitionScripts::run(const std::string& what, const std::string& text, Script script) {
    script.text = text;
    try {
        execution_.run_to_end(what, script);
    } catch (const CaseStopped&) {
        has_failed_ = true;
        throw;
    }
}

void RepetitionScripts::run_before(const Script& command, OutputReader::Files& files) {
    files.clear();
    const double start = steady_time();
    if (!benchmark_.before_each.empty()) {
        // The script may remove a result file, which another run must not be using.
        const OutputReader::Files claimed = output_.guard_files(command);
        run("before_each", benchmark_.before_each, command);
    }
    files = output_.guard_files(command);
    if (!benchmark_.before_each.empty()) seconds_ += steady_time() - start;
}

void RepetitionScripts::run_after(const Script& command, bool has_command_failed) {
    constexpr double least_time_after_failure = 10;
    if (benchmark_.after_each.empty()) return;
    const double start = steady_time();
    if (has_command_failed) execution_.allow_at_least(least_time_after_failure);
    try {
        run("after_each", benchmark_.after_each, command);
    } catch (const CaseStopped& stopped) {
        if (!has_command_failed) throw;
        has_failed_ = false;
        execution_.warn(std::string(stopped.what()) + ", after the command had failed");
    }
    seconds_ += steady_time() - start;
}

void RepetitionScripts::start_repetitions() {
    start_ = steady_time();
    seconds_ = 0;
}

bool RepetitionScripts::needs_repetition(const std::vector<double>& samples,
                                         double time_left) const {
    // Slow scripts would make a hundred repetitions of a quick command take minutes.
    constexpr std::size_t least_samples = 5;
    constexpr double most_seconds = 10;
    if (benchmark_.measurements == 0 && samples.size() >= least_samples && seconds_ > most_seconds)
        return false;
    // The scripts of the next repetition must fit before the timeout too, with time to spare.
    const double reserve = samples.empty() ? 0 : 3 * seconds_ / static_cast<double>(samples.size());
    return needs_another_sample(samples, benchmark_.measurements, steady_time() - start_ - seconds_,
                                time_left - reserve);
}

}  // namespace daisyflow
