// What a node must show before it passes: that it did work, and that its performance was held
// against something.
#pragma once

#include <string>
#include <vector>

#include "validation/peer_performance_check.h"

namespace daisyflow {

// Adds faults and `missing_evidence` to trials that have their evidence of limits and peers.
void require_evidence(const Plan& plan, const std::vector<NodeFigure>& figures,
                      const ComparedFigures& compared, const PeerHistory& earlier,
                      std::vector<CaseEvidence>& evidence_by_case);

// Why a node is untested that has nothing to answer its last failure with.
[[nodiscard]] std::string describe_unresolved_failure(const EarlierFailure& failure);

}  // namespace daisyflow
