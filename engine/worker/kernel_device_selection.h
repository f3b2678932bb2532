// The devices that a word such as "gpu:all" stands for on this node.
#pragma once

#include <string>
#include <vector>

#include "worker/case_execution.h"

namespace daisyflow {

struct ChosenDevices {
    Strings ids;               // "cpu", "cuda:0", "opencl:1"
    std::vector<Part> faulty;  // for a driver that is out of order
};

// "gpu:all" is each GPU once, through CUDA where that sees it; "gpu" is the first of them, and
// "all" adds the CPU. Throws a Verdict that skips the case if there is nothing.
[[nodiscard]] ChosenDevices choose_devices(const std::string& word, const Environment& environment,
                                           Execution& execution);

}  // namespace daisyflow
