// Keeps what a case or build wrote in its copy of the workspace, which is removed later.
#pragma once

#include <cstdint>
#include <string>

#include "store/workspace/file_listing.h"

namespace daisyflow {

inline constexpr TreeSize most_kept_of_case{1000, 100'000'000};
inline constexpr std::uintmax_t most_kept_of_task = 1'000'000'000;

struct KeptFiles {
    std::size_t files = 0;
    std::uintmax_t bytes = 0;
    std::string left_out;  // a sentence; empty if all were kept
};

// Copies the regular files among `names` from `root` to `folder`/workspace, the smallest first,
// as far as `limit` allows. `folder`/left-out.txt lists the others. Files that nothing will write
// again can be `linked`, and then take no more room.
KeptFiles keep_files(const Path& root, const Strings& names, const Path& folder, TreeSize limit,
                     bool linked);

}  // namespace daisyflow
