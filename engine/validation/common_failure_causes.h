// Faults that the failed nodes of a validation share.
#pragma once

#include <set>
#include <string>

#include "model/run_report.h"

namespace daisyflow {

struct CommonCauses {
    // Each names a fault that most of the nodes have which ran its check, or all that failed.
    Strings sentences;

    // The nodes whose every fault is of the first sort, and so is hardly theirs.
    std::set<std::string> without_own_fault;
};

// Of a report that has its verdicts.
[[nodiscard]] CommonCauses common_causes_in(const Report& report);

}  // namespace daisyflow
