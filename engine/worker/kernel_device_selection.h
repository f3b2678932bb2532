// Resolves a kernel's `device` option, such as "gpu:all", to the devices of this node.
#pragma once

#include <string>
#include <vector>

#include "worker/case_execution.h"

namespace daisyflow {

struct ChosenDevices {
    Strings ids;               // "cpu", "cuda:0", "opencl:1"
    std::vector<Part> faulty;  // a failed part for each broken driver
};

// "gpu:all" is each GPU once, through CUDA where that sees it; "gpu" is the first of them, and
// "all" adds the CPU. If there is no device, this throws CaseStopped to skip the case.
[[nodiscard]] ChosenDevices choose_devices(const std::string& word, const Environment& environment,
                                           Execution& execution);

}  // namespace daisyflow
