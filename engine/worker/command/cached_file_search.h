// Finds a file that the first run of a command wrote and the later runs did not rewrite. It uses
// only timestamps, so it needs no listing beforehand, and it moves or removes nothing.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "base/files.h"

namespace daisyflow {

// An interval of wall time.
struct Period {
    double start = 0;
    double end = 0;
};

struct FileSearch {
    std::vector<Path> folders;
    Path skipped;  // daisyflow's runs folder, which may be inside one of the folders
    Period first;
    Period later_starts;  // from the start of the later runs to that of the last
    std::size_t later_runs = 0;
};

struct WrittenFile {
    Path path;
    bool is_early = false;  // written in the first 10% or 20 ms, so probably not a result
};

// Returns nothing if every run creates as many new files, such as logs. Interpreter and compiler
// caches are ignored. The search gives up after 50,000 files or two seconds.
[[nodiscard]] std::optional<WrittenFile> find_file_not_rewritten(const FileSearch& search);

// The coarse clock that file timestamps come from. It lags wall time by a few milliseconds.
[[nodiscard]] double file_clock();

// Waits until the file clock is past the timestamp of every file written so far.
void await_file_clock();

}  // namespace daisyflow
