// Whether repetitions found their work done: a program that sees its result from an earlier run
// returns at once, and the median would then be the time of doing nothing.
#pragma once

#include <string>
#include <vector>

#include "worker/case_scripts.h"
#include "worker/command/cached_file_search.h"

namespace daisyflow {

class CachedResultDetector {
public:
    CachedResultDetector(const CaseScripts& scripts, Execution& execution)
        : scripts_(scripts), execution_(execution) {}

    // Before and after every run of the command, warm-ups too.
    void begin(const Script& script);
    void add(double seconds);

    struct ReuseCheck {
        bool only_first_counts = false;
        std::string note;  // for every figure; empty if there is no sign of it
    };
    [[nodiscard]] ReuseCheck within_case() const;

    // After passes that began at `start`: whether one more run is needed to tell if they did the
    // work, because there was only one before them.
    [[nodiscard]] bool needs_run_after_passes(double start) const;

    // Called once, at the end: the note for a case that seems to have found the work of an earlier
    // case of its task, or of an earlier run. Throws a Verdict where that is certain.
    [[nodiscard]] std::string across_cases(const ReuseCheck& own) const;

private:
    [[nodiscard]] std::optional<WrittenFile> file_not_rewritten(Period first, Period later_starts,
                                                                std::size_t later_runs) const;

    [[nodiscard]] double quickest_seconds() const;

    const CaseScripts& scripts_;
    Execution& execution_;
    Path directory_;
    Path workspace_;
    double next_start_ = 0;
    Period first_;
    double first_seconds_ = 0;
    std::vector<double> later_seconds_;
    double last_start_ = 0;
};

}  // namespace daisyflow
