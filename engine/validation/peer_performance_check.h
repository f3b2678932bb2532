// Adds to each trial how its figures stand against the nodes of the same hardware: those of this
// run, and those that passed earlier.
#pragma once

#include <unordered_set>
#include <vector>

#include "validation/case_evidence.h"

namespace daisyflow {

inline constexpr const char* peer_history_label = "the median of earlier passes";

// Those that were held against another node, or against an earlier pass.
using ComparedFigures = std::unordered_set<const NodeFigure*>;

[[nodiscard]] ComparedFigures compare_figures_with_peers(
    const Plan& plan, const std::vector<NodeFigure>& figures, const PeerHistory& earlier,
    std::vector<CaseEvidence>& evidence_by_case);

}  // namespace daisyflow
