// The source `analytic`: a kernel's known work, as its helper program reports it.
//
// The helper prints one JSON object: the seconds of each repetition, the work of one, and its
// circumstances; or why it could not run here.
#pragma once

#include <string>
#include <vector>

#include "base/pairs.h"
#include "metrics/collection.h"

namespace daisyflow {

struct KernelReport {
    std::string skipped;  // the reason why it cannot run here
    std::string failed;   // the reason why its figures are not to be had
    std::vector<double> seconds;
    Named<double> work;  // by metric key
    Pairs reasons;       // for the keys that do not apply
    Pairs circumstances;
};

[[nodiscard]] std::string encode_kernel_report(const KernelReport& report);

// Throws SystemError.
[[nodiscard]] KernelReport decode_kernel_report(const std::string& text);

void collect_kernel_report(const KernelReport& report, Collection& collection);

}  // namespace daisyflow
