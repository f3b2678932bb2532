// What `submit --dry-run` shows: the cases, the jobs, and what they may cost.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "base/file_streaming.h"
#include "model/run_plan.h"
#include "model/run_records.h"

namespace daisyflow {

struct NodeHours {
    double asked = 0;  // by these batches

    // Tasks are packed on the assumption that cases end before their timeouts. If none does, more
    // jobs follow.
    double if_all_time_out = 0;
};

// A job that leaves its number of nodes to Slurm is counted with as many as it could take.
[[nodiscard]] NodeHours node_hours_of(const Plan& plan, const std::vector<Batch>& batches);

// Counts the batch's builds or cases.
[[nodiscard]] std::size_t work_items_in(const Batch& batch);

// "nodes: 2, tasks: 8, exclusive: true", in the workflow's own keys.
[[nodiscard]] std::string describe_resources(const Resources& resources);

[[nodiscard]] std::string text_dry_run(const Plan& plan, const std::vector<Batch>& batches);
void json_dry_run(const Plan& plan, const std::vector<Batch>& batches, const Sink& sink);

}  // namespace daisyflow
