// From what `submit` was told to plans, and from those to runs. All workflows are checked before
// any is started.
#pragma once

#include <deque>
#include <string>
#include <vector>

#include "run/run.h"
#include "workflow/case_selection.h"
#include "workflow/file_loading.h"

namespace daisyflow {

struct SubmitRequest {
    Strings files;
    CaseSelection selection;  // becomes local where no Slurm is configured
    std::string event;        // empty: every workflow
    std::string branch;

    bool confirms = false;
    std::string against;
    std::string project;     // of the history; empty: as git and the CI say
    std::string own_branch;  // likewise
};

struct PreparedRun {
    LoadedWorkflow source;
    Plan plan;
};

struct PreparedRuns {
    std::vector<PreparedRun> runs;
    Strings notes;   // for the user to see in any case
    Strings errors;  // in the files; if there are any, nothing is to be run
};

// Throws InputError or SystemError for what is wrong outside the files.
[[nodiscard]] PreparedRuns prepare_runs(SubmitRequest request);

// Every run directory is made before anything starts, so that a failure there leaves nothing going.
[[nodiscard]] std::deque<Run> create_runs(std::vector<PreparedRun>& prepared_runs);

}  // namespace daisyflow
