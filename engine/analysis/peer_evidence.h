// Adds to each trial how its figures stand against the nodes of the same hardware: those of this
// run, and those that passed earlier.
#pragma once

#include <unordered_set>
#include <vector>

#include "analysis/trials.h"

namespace daisyflow {

inline constexpr const char* of_earlier_passes = "the median of earlier passes";

// Those that were held against another node, or against an earlier pass.
using ComparedFigures = std::unordered_set<const NodeFigure*>;

[[nodiscard]] ComparedFigures hold_figures_against_peers(const Plan& plan,
                                                         const std::vector<NodeFigure>& figures,
                                                         const EarlierPasses& earlier,
                                                         std::vector<Trial>& trials);

}  // namespace daisyflow
