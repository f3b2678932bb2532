// Detects writes through symlinks that point outside a copy of the workspace. A target that is
// large or on another file system is not copied, so all copies share it.
#pragma once

#include <string>

#include "model/run_plan.h"
#include "worker/workspace/changed_file_tracking.h"

namespace daisyflow {

class ExternalSymlinks {
public:
    // Records the current state of the targets of the `links` in the copy at `root`.
    ExternalSymlinks(const Plan& plan, Path root, const Strings& links);

    // The files that were written since, by their paths from `root`.
    [[nodiscard]] FileStamps written() const;

private:
    [[nodiscard]] FileStamps current_stamps() const;

    Path root_;
    Strings links_;
    FileStamps before_;
};

// Records in a build's folder which files the build wrote through such links.
void note_outside_writes(const Path& build_directory, const FileStamps& written);

// Whether any build of the run except build `index` has written through such links.
[[nodiscard]] bool has_other_build_written_outside(const Plan& plan, std::size_t index);

// Returns one of the recorded files that has changed since the build, or an empty string.
[[nodiscard]] std::string overwritten_since_build(const Path& build_directory,
                                                  const Path& workspace);

}  // namespace daisyflow
