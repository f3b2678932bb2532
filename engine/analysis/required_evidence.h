// What a node must show before it passes: that it did work, and that its performance was held
// against something.
#pragma once

#include <string>
#include <vector>

#include "analysis/peer_evidence.h"

namespace daisyflow {

// Adds faults and `lacks` to trials that have their evidence of limits and peers.
void require_evidence(const Plan& plan, const std::vector<NodeFigure>& figures,
                      const ComparedFigures& compared, const EarlierPasses& earlier,
                      std::vector<Trial>& trials);

// Why a node is untested that has nothing to answer its last failure with.
[[nodiscard]] std::string describe_unmended(const EarlierFailure& failure);

}  // namespace daisyflow
