// Which file one run of a command wrote that the later runs left alone. This goes by the files'
// times alone, so nothing has to be noted beforehand, and nothing is moved or removed.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "base/files.h"

namespace daisyflow {

// In wall time.
struct Period {
    double start = 0;
    double end = 0;
};

struct FileSearch {
    std::vector<Path> folders;
    Path skipped;  // a folder of daisyflow's own, which may lie in one of those
    Period first;
    Period later_starts;  // from the start of the later runs to that of the last
    std::size_t later_runs = 0;
};

struct WrittenFile {
    Path path;
    bool is_early = false;  // of the run's first tenth or 20 ms, so hardly its result
};

// Nothing if every run makes as many new files, such as logs. The caches of interpreters and
// compilers do not count. The search gives up after 50,000 files or two seconds.
[[nodiscard]] std::optional<WrittenFile> find_file_not_rewritten(const FileSearch& search);

// Files are stamped by a clock that ticks, and so is a few milliseconds behind wall time.
[[nodiscard]] double file_clock();

// After this, the file clock is past the time of every file that has been written.
void await_file_clock();

}  // namespace daisyflow
