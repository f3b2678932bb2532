// Checks what a node must show before it passes: that it did work, and that its performance was
// compared with a reference.
#pragma once

#include <string>
#include <vector>

#include "validation/peer_performance_check.h"

namespace daisyflow {

// Adds faults and `missing_evidence` to cases that have been compared with limits and peers.
void require_evidence(const Plan& plan, const std::vector<NodeFigure>& figures,
                      const ComparedFigures& compared, const PeerHistory& earlier,
                      std::vector<CaseEvidence>& evidence_by_case);

// The reason for a node that is untested because this run cannot clear its last failure.
[[nodiscard]] std::string describe_unresolved_failure(const EarlierFailure& failure);

}  // namespace daisyflow
