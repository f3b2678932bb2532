// How much each node holds, against what most nodes with its CPU do. That shows what is missing
// where partitions.yaml says little, as it often does of new nodes.
#pragma once

#include <vector>

#include "validation/case_evidence.h"

namespace daisyflow {

// A partition may mix nodes with and without accelerators or much memory, so those only warn. A
// port that is down where the others' are up is a fault.
void compare_component_counts(const Report& report, std::vector<CaseEvidence>& evidence_by_case);

// What a node is not held against, since its partition's description lacks it; empty if nothing.
[[nodiscard]] std::string unstated_hardware_in(const ExpectedHardware& outfit,
                                               const Pairs& features);

}  // namespace daisyflow
