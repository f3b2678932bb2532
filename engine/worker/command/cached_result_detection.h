// Detects a command that skips its work because it finds the result of an earlier run. Such a
// command returns at once, and the median would be the time of doing nothing.
#pragma once

#include <string>
#include <vector>

#include "worker/case_scripts.h"
#include "worker/command/cached_file_search.h"

namespace daisyflow {

class CachedResultDetector {
public:
    CachedResultDetector(const CaseScripts& scripts, const TaskContext& task)
        : scripts_(scripts), task_(task) {}

    // Call these before and after every run of the command, including warm-ups.
    void begin(const Script& script);
    void add(double seconds);

    struct ReuseCheck {
        bool only_first_counts = false;
        std::string note;  // for every figure; empty if nothing points to a cached result
    };
    [[nodiscard]] ReuseCheck within_case() const;

    // Whether one more run is needed to tell if the passes that began at `start` did the work.
    // This can only be so if the command ran just once before them.
    [[nodiscard]] bool needs_run_after_passes(double start) const;

    // Call this once, at the end. It returns a note if the case seems to have reused the result of
    // an earlier case or run, and throws CaseStopped if that is certain.
    [[nodiscard]] std::string across_cases(const ReuseCheck& own) const;

private:
    [[nodiscard]] std::optional<WrittenFile> file_not_rewritten(Period first, Period later_starts,
                                                                std::size_t later_runs) const;

    [[nodiscard]] double quickest_seconds() const;

    const CaseScripts& scripts_;
    const TaskContext& task_;
    Path directory_;
    Path workspace_;
    double next_start_ = 0;
    Period first_;
    double first_seconds_ = 0;
    std::vector<double> later_seconds_;
    double last_start_ = 0;
};

}  // namespace daisyflow
