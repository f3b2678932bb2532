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

// Nothing if every run makes as many new files, such as logs. The caches of interpreters and
// compilers do not count. The search gives up after 50,000 files or two seconds.
[[nodiscard]] std::optional<Path> find_file_left_alone(const FileSearch& search);

// Files are stamped by a clock that ticks. After this, none is stamped with a time before now.
void await_file_clock();

}  // namespace daisyflow
