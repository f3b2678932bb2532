// Adds to each trial how its versions and fingerprints stand against those of like nodes.
#pragma once

#include <vector>

#include "analysis/trials.h"

namespace daisyflow {

void hold_traits_against_peers(const Report& report, const EarlierPasses& earlier,
                               std::vector<Trial>& trials);

}  // namespace daisyflow
