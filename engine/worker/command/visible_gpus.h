// Finds and selects the GPUs that a command can use.
#pragma once

#include <string>

#include "worker/task_context.h"

namespace daisyflow {

// What CUDA_VISIBLE_DEVICES must be for "cuda:1" to be the only one; empty for plain "cuda".
[[nodiscard]] std::string visible_devices_value(const std::string& device,
                                                const Environment& environment);

struct CommandGpus {
    Strings pci;  // the addresses of all GPUs that the command sees
    std::string why_none;
    bool are_unknown = false;  // only some of the node's are visible, and it is not known which
    Pairs circumstances;
    Named<double> peaks;  // by metric key; empty if the command sees several GPUs
};

[[nodiscard]] CommandGpus gpus_of_command(const Environment& environment, TaskContext& task);

}  // namespace daisyflow
