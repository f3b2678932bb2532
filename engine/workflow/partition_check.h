// Checks a workflow against the partitions that exist.
#pragma once

#include <string>

#include "model/slurm_cluster.h"
#include "site/partitions_file.h"
#include "workflow/case_selection.h"
#include "workflow/workflow.h"
#include "yaml/diagnostics.h"

namespace daisyflow {

// With a `cluster` the workflow is about to be submitted there, and a partition that is unknown or
// planned is an error. Without one these are warnings.
void check_against_site(const Workflow& workflow, const CaseSelection& selection, const Site& site,
                        const Cluster* cluster, Diagnostics& diagnostics);

// Why nothing can be submitted to the partition; empty if it is known and in service.
[[nodiscard]] std::string partition_problem(const std::string& name, const Site& site,
                                            const Cluster* cluster);

// Why the list of the partition's nodes is incomplete, with the remedy; empty if it is whole.
[[nodiscard]] std::string why_nodes_are_hidden(const std::string& name, const Cluster& cluster);

}  // namespace daisyflow
