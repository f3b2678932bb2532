// The folder that a case works in, and what becomes of the files that it writes there.
#pragma once

#include <optional>

#include "worker/case_execution.h"
#include "worker/workspace/external_symlink_writes.h"

namespace daisyflow {

// Makes the task's copy for the case, if it needs one, or puts back what the last case changed.
// This is no part of the case's time. True if a new copy was made. Throws SystemError.
bool prepare_workspace(TaskContext& task, const Case& one);

class CaseWorkspace {
public:
    // Throws a Verdict if the folder is gone, or no longer holds the case's build.
    CaseWorkspace(TaskContext& task, const Case& one);

    [[nodiscard]] const Path& path() const { return path_; }
    [[nodiscard]] const Path& build_directory() const { return build_directory_; }
    [[nodiscard]] bool is_a_copy() const { return copy_ != nullptr; }

    // Once the case's processes have ended: copies what they wrote to `output`, unless that lies
    // in the user's own workspace anyway.
    void keep_written_files(const Path& output, bool has_failed, Execution& execution);

private:
    Path build_directory_;
    Path path_;
    WorkingCopy* copy_ = nullptr;
    FolderChanges* build_changes_ = nullptr;
    std::optional<ExternalSymlinks> links_;
};

}  // namespace daisyflow
