// The GPUs in a node's generic resources, as Slurm prints them.
#pragma once

#include <string>
#include <vector>

#include "model/expected_hardware.h"

namespace daisyflow {

// Parses "gpu:a10:2(S:0-1),shard:8". GPUs without a type get the model "gpu".
[[nodiscard]] std::vector<Accelerator> gpus_in_gres(std::string gres);

}  // namespace daisyflow
