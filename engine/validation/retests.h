// What a validation is to measure once more before it gives its verdicts.
#pragma once

#include <map>
#include <string>

#include "model/run_records.h"
#include "validation/node_check_evidence.h"

namespace daisyflow {

// Its new cases: for each suspect the same again, or in a pair with another partner; and a partner
// for each node that has lost its own. None once all is settled. `absent` nodes take no part.
[[nodiscard]] Round plan_retests(const Plan& plan,
                                 const std::vector<CaseEvidence>& evidence_by_case,
                                 const EvidenceTable& evidence_table,
                                 const std::map<std::string, std::string>& absent);

}  // namespace daisyflow
