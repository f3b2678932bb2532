// Compares each node's versions and fingerprints with those of like nodes.
#pragma once

#include <vector>

#include "validation/case_evidence.h"

namespace daisyflow {

void compare_versions_with_peers(const Report& report, const PeerHistory& earlier,
                                 std::vector<CaseEvidence>& evidence_by_case);

}  // namespace daisyflow
