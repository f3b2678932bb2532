// Tells the untracked files that runs have left in a checkout from those that a run might use.
//
// DAISYFLOW_HOME/outputs/WORKSPACE (a digest of its path) remembers them:
//
//     files           a name and its time of change for each, all ending in a NUL
//     task-ATTEMPT    a task has begun to run cases in the checkout: its run, and its process
//
// A task may be killed at any time, so it is the next reader who finds out what it wrote: the files
// that were changed between its mark and its last record.
#pragma once

#include <string>

#include "store/run_directory.h"

namespace daisyflow {

class CheckoutOutputs {
public:
    // `scratches` is the folder below which runs have their scratch folders.
    CheckoutOutputs(Path workspace, Path home, Path scratches);

    // The folders of daisyflow itself that lie in the workspace, relative to it.
    [[nodiscard]] Strings own_folders() const;

    // Records that a task's cases are about to work in the checkout itself.
    void mark_task(const RunDirectory& run, const std::string& attempt) const;

    // Removes the output of runs from the list: the files that this or an earlier command line was
    // redirected to, the reports of runs, and what cases wrote and nobody has edited since.
    void remove_from(Strings& untracked) const;

private:
    Path workspace_;
    Path home_;
    Path scratches_;
    Path folder_;
};

}  // namespace daisyflow
