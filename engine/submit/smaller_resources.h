// Derives the request of a keeper from that of a task.
#pragma once

#include "model/run_plan.h"
#include "site/partitions_file.h"

namespace daisyflow {

// Returns what says who pays for a job and where it may run, without what makes it large.
[[nodiscard]] Resources without_sizes(const Resources& asked, const Partition* described);

// `gpus` is "2" or "a10:2".
[[nodiscard]] int gpu_count(const std::string& gpus);
[[nodiscard]] std::string with_gpu_count(const std::string& gpus, int count);

// Raises `keeper` to a QOS's minimum, or to the whole task if one node is not enough for that.
// Returns false if the task is below the minimum, so that the QOS cannot be its own.
[[nodiscard]] bool raise_to(const Named<double>& minimum, const Resources& task,
                            const ClusterNode& node, Resources& keeper);

}  // namespace daisyflow
