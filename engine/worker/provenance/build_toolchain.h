// Finds the compilers, flags, MPI and modules that a build has used. It goes by the files that the
// build wrote, the commands in its script and its log, and its CMake cache. A compiler that is only
// installed, or only named in a variable, is not recorded.
#pragma once

#include "worker/case_execution.h"

namespace daisyflow {

struct FinishedBuild {
    const Script& script;
    Path directory;
    const Strings& written;  // relative to its workspace
};

[[nodiscard]] Pairs toolchain_of(const FinishedBuild& build, const TaskContext& task,
                                 const Execution& execution);

}  // namespace daisyflow
