// Keeps what a case or build wrote in its copy of the workspace, which is removed later.
#pragma once

#include <cstdint>
#include <string>

#include "base/files.h"

namespace daisyflow {

struct KeepOptions {
    bool may_link = false;    // nothing will write the files again, so hard links can save space
    bool has_failed = false;  // more is kept, since a core dump may explain the failure
};

struct KeptFiles {
    std::size_t files = 0;
    std::uintmax_t bytes = 0;
    std::string left_out;  // a sentence; empty if all were kept
};

// Copies the regular files among `names` from `root` to `folder`/workspace, smallest first, up to
// the limits for a case and a task. `folder`/left-out.txt lists the others. Adds to `task_bytes`.
KeptFiles keep_files(const Path& root, const Strings& names, const Path& folder,
                     KeepOptions options, std::uintmax_t& task_bytes);

}  // namespace daisyflow
