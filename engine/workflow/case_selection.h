// What the command line and the cluster add to a workflow: where its cases run, and which do.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/run_plan.h"
#include "workflow/workflow.h"

namespace daisyflow {

struct CaseSelection {
    bool local = false;  // once, under the partition "local"

    // In place of the workflow's. A benchmark with partitions of its own keeps those among them.
    Strings partitions;
    std::string default_partition = any_partition;
    Strings only;  // patterns for benchmarks or case ids; empty: all

    // By partition: what `nodes: each` stands for. Where they are not known it has one case.
    Named<std::vector<ClusterNode>> nodes;
    std::optional<ValidationSettings> validation;  // then every benchmark is pinned
};

[[nodiscard]] Strings partitions_of(const Workflow& workflow, const BenchmarkDefinition& definition,
                                    const CaseSelection& selection);
[[nodiscard]] Placement placement_of(const BenchmarkDefinition& definition,
                                     const CaseSelection& selection);

// Whether a pattern of --only names the case.
[[nodiscard]] bool pattern_matches_case(const std::string& pattern, const Benchmark& benchmark,
                                        const std::string& id);

}  // namespace daisyflow
