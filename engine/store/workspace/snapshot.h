// The workspace, and the snapshot of it that builds start from.
#pragma once

#include <string_view>

#include "model/run_plan.h"
#include "store/workspace/file_listing.h"

namespace daisyflow {

// The top of the git checkout that holds the workflow, else the workflow's folder.
[[nodiscard]] Path workspace_of(const Path& workflow_file);

// What a copy of the plan's workspace holds: its sources if there is a build, else all of it.
// The folder of the runs, and that of their scratch folders, are never part of it.
[[nodiscard]] FileTree list_workspace(const Plan& plan, const Path& runs, const Path& scratches,
                                      TreeSize limit = {});

// Makes the plan's scratch folder, which only its user can enter: the copies in it may hold what
// the folders above the workspace keep from others.
void make_scratch(const Plan& plan);

// The copy taken at submission, from which each build takes its own.
[[nodiscard]] Path snapshot_of(const Plan& plan);

// The folders of the tasks' own copies in the scratch folder have names that start with this.
inline constexpr std::string_view task_copy_prefix = "copy-";

// A file beside such a folder, with this in its name, says that no task uses it.
inline constexpr std::string_view free_copy_mark = ".free-";

// The copy of a task that was killed stays, since it holds what its last case wrote.
void remove_task_copies(const Plan& plan);

// Throws InputError if the workspace is too large to be meant.
void take_snapshot(const Plan& plan, const Path& runs);

}  // namespace daisyflow
