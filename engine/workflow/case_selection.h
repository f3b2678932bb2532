// Decides from the command line and the cluster which cases of a workflow run, and where.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/run_plan.h"
#include "workflow/workflow.h"

namespace daisyflow {

struct CaseSelection {
    bool local = false;  // once, under the partition "local"

    // These replace the workflow's partitions. A benchmark that names its own keeps those that are
    // listed here.
    Strings partitions;
    std::string default_partition = any_partition;
    Pairs routed;      // the benchmarks that Slurm sends elsewhere instead, each with its partition
    Strings only;      // patterns for benchmarks or case ids; empty: all
    Strings excluded;  // such patterns, of cases to leave out
    Pairs tags;        // from --tag; an empty value stands for any
    Named<Strings> overrides;  // from --set: the values that replace a parameter's own

    // The nodes of each partition, for `nodes: each`. If they are unknown, the benchmark has one
    // case.
    Named<std::vector<ClusterNode>> nodes;
    std::optional<ValidationSettings> validation;  // then every benchmark is pinned

    // The settings that apply where the workflow has none, for each partition or any_partition.
    Named<Pairs> slurm_defaults;
};

[[nodiscard]] Strings partitions_of(const Workflow& workflow, const BenchmarkDefinition& definition,
                                    const CaseSelection& selection);
[[nodiscard]] Placement placement_of(const BenchmarkDefinition& definition,
                                     const CaseSelection& selection);

// Whether a pattern of --only names the case.
[[nodiscard]] bool pattern_matches_case(const std::string& pattern, const Benchmark& benchmark,
                                        const std::string& id);

}  // namespace daisyflow
