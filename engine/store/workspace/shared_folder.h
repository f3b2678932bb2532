// $DAISYFLOW_SHARED, the folder in a run's scratch folder that the `prepare` steps fill.
//
// Each step goes on in the folder of the step before it, so paths that they have written stay
// valid. A step that passes leaves a backup. A second attempt at the next step starts from that, in
// a new folder, because the first may have left half a file or may still be running.
//
// clang-format off
//     shared-X/          a folder that steps have worked in
//     backup-Y/          what a step that passed left; large files are hard links
//     backup-Y.origin    the name of that shared-X, until one attempt at the next step takes it
//     FOLDER.stamps      the sizes and times of the files of a backup or of the last step
// clang-format on
#pragma once

#include <string>

#include "base/files.h"
#include "model/run_plan.h"

namespace daisyflow {

// Returns the folder for one attempt at a step. `saved` is what save_shared_folder returned for
// the step before, or empty. This and the next function throw SystemError.
[[nodiscard]] Path open_shared_folder(const Plan& plan, const Path& saved);

// Returns the folder that holds a passed step's files: a backup, or after the last step `shared`.
[[nodiscard]] Path save_shared_folder(const Path& shared, bool is_last_step);

// Returns the name of a file that was changed or removed since it was saved, or an empty string.
[[nodiscard]] std::string changed_since_saved(const Path& saved);

}  // namespace daisyflow
