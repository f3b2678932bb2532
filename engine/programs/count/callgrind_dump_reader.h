// What callgrind leaves of all the processes of one pass: `dump.*` with how often each instruction
// ran, and `log.*` with where each library lay and what went wrong.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <unordered_map>

#include "base/files.h"

namespace daisyflow {

struct CallgrindDumps {
    // By file, and by address in it. Code outside any .text section is under "???", by the address
    // that it ran at: stubs, and what was generated while the program ran.
    std::map<std::string, std::unordered_map<std::uint64_t, double>> executions;

    // Each file, with what was added to its addresses when it was loaded.
    std::set<std::pair<std::string, std::uint64_t>> load_offsets;

    double lines_moved = 0;  // fills of the last cache and write-backs from it

    // The start of an instruction that Valgrind cannot run: "0x62 0xF1 ...".
    std::string unknown_instruction;
    bool died_of_unknown_instruction = false;

    std::size_t unfinished = 0;  // processes that left no last dump
    bool lost_track = false;  // of a fork, whose child carries its parent's counts, or of an exec
};

[[nodiscard]] CallgrindDumps read_dumps(const Path& folder);

}  // namespace daisyflow
