// Compares each case's figures with those of nodes that have the same hardware, in this run and in
// earlier passes.
#pragma once

#include <unordered_set>
#include <vector>

#include "validation/case_evidence.h"

namespace daisyflow {

// The figures that were compared with another node or with an earlier pass.
using ComparedFigures = std::unordered_set<const NodeFigure*>;

[[nodiscard]] ComparedFigures compare_figures_with_peers(
    const Plan& plan, const std::vector<NodeFigure>& figures, const PeerHistory& earlier,
    std::vector<CaseEvidence>& evidence_by_case);

}  // namespace daisyflow
