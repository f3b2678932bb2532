// Finds the faults that the failed nodes of a validation share.
#pragma once

#include <set>
#include <string>

#include "model/run_report.h"

namespace daisyflow {

struct CommonCauses {
    // Each names a fault of most nodes that ran its check, or of all nodes that failed.
    Strings sentences;

    // The nodes that only have faults which most nodes share, and which are probably not theirs.
    std::set<std::string> without_own_fault;
};

// The report must have its verdicts.
[[nodiscard]] CommonCauses common_causes_in(const Report& report);

}  // namespace daisyflow
