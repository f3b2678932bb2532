// From a loaded workflow to a plan that is ready, and from that to a run directory.
#pragma once

#include <string>

#include "model/slurm_cluster.h"
#include "store/run_directory.h"
#include "workflow/case_selection.h"
#include "workflow/file_loading.h"

namespace daisyflow {

// SLURM_CONF as a path that holds from any folder; empty if it is not set.
[[nodiscard]] std::string slurm_conf_path();

// Expands the workflow and holds it against the site, and against the cluster if there is one.
// What is wrong with the file goes to its diagnostics, and the plan is then not to be used.
[[nodiscard]] Plan make_plan(LoadedWorkflow& loaded, CaseSelection selection,
                             const Cluster* cluster);

// Refuses what the cluster could never run, and warns of timeouts that it will cut short.
void check_plan_against_cluster(Plan& plan, LoadedWorkflow& loaded, const Cluster& cluster);

// Makes the run directory, copies the sources and writes the plan. Nothing is submitted.
[[nodiscard]] RunDirectory create_run(Plan& plan, const LoadedWorkflow& loaded);

// Undoes that, for a run of which nothing was submitted.
void discard_run(const Plan& plan, const RunDirectory& directory);

}  // namespace daisyflow
