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

    // Those of daisyflow's own that lie in the workspace, relative to it.
    [[nodiscard]] Strings own_folders() const;

    // For a task whose cases are about to work in the checkout itself.
    void mark_task(const RunDirectory& run, const std::string& attempt) const;

    // Of all the untracked files, takes out those that this command line or an earlier one wrote
    // its output to, the reports of runs, and what cases have written and nobody has edited since.
    void remove_from(Strings& untracked) const;

private:
    Path workspace_;
    Path home_;
    Path scratches_;
    Path folder_;
};

}  // namespace daisyflow
