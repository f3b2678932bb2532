// Compares the cores, memory, accelerators and ports of each node with those of most nodes that
// have its CPU. This finds missing parts where partitions.yaml says little, as it often does of new
// nodes.
#pragma once

#include <vector>

#include "validation/case_evidence.h"

namespace daisyflow {

// A partition may mix nodes with and without accelerators or large memory, so such differences only
// warn. A port that is down while the other nodes' ports are up is a fault.
void compare_component_counts(const Report& report, const PeerHistory& earlier,
                              std::vector<CaseEvidence>& evidence_by_case);

// Names what cannot be checked because partitions.yaml does not state it. It is empty if all is
// stated.
[[nodiscard]] std::string unstated_hardware_in(const ExpectedHardware& expected,
                                               const Pairs& features);

}  // namespace daisyflow
