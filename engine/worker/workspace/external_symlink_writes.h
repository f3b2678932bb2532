// A link to something large, or on another file system, still leads out of a copy of the
// workspace. What lies behind it is shared by all copies, so writing there has to be noticed.
#pragma once

#include <string>

#include "model/run_plan.h"
#include "worker/workspace/changed_file_tracking.h"

namespace daisyflow {

class ExternalSymlinks {
public:
    // Notes how things stand behind the `links` of the copy at `root`.
    ExternalSymlinks(const Plan& plan, Path root, const Strings& links);

    // The files that were written since, by their paths from `root`.
    [[nodiscard]] FileStamps written() const;

private:
    [[nodiscard]] FileStamps current_stamps() const;

    Path root_;
    Strings links_;
    FileStamps before_;
};

// Notes in a build's folder what the build wrote behind such links.
void note_outside_writes(const Path& build_directory, const FileStamps& written);

// Whether a build of the run other than that with this index has written behind such links.
[[nodiscard]] bool has_other_build_written_outside(const Plan& plan, std::size_t index);

// One of those files that is no longer as the build left it; empty if all are.
[[nodiscard]] std::string overwritten_since_build(const Path& build_directory,
                                                  const Path& workspace);

}  // namespace daisyflow
